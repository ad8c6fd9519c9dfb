-- The functions that the name on the command line may mean: those with that very name; else those whose
-- name ends in it; else those whose name holds it, in any letter case.
CREATE MATERIALIZED VIEW _matching_functions AS
SELECT timeline, source, function_id, function, count(DISTINCT function) OVER (PARTITION BY timeline) AS choices
FROM (
    SELECT *, min(closeness) OVER (PARTITION BY timeline) AS best
    FROM (
        SELECT f.*, CASE
            WHEN f.function = chosen_function THEN 1
            WHEN ends_with(f.function, '::' || chosen_function) THEN 2
            WHEN strpos(lower(f.function), lower(chosen_function)) > 0 THEN 3
        END AS closeness
        FROM chosen.functions f CROSS JOIN settings
    )
    WHERE closeness IS NOT NULL
)
WHERE closeness = best;
