-- How many runs stand out, and in what the first few do.
CREATE MATERIALIZED VIEW _outlier_findings AS
WITH of_runs AS (
    SELECT run, max(score) AS score,
        first_value(figure_name(kind, coalesce(name, '')) || ' is ' || figure_text(value, unit) || ', against the usual ' || figure_text(typical, unit)
            ORDER BY kind NOT IN ('function', 'kernel', 'task'), abs(change) DESC, kind, name) AS text
    FROM outliers
    GROUP BY run
),
sizes AS (
    SELECT coalesce(sum(runs) FILTER (WHERE runs >= 4), 0) AS compared, sum(runs) AS runs FROM (SELECT count(DISTINCT run) AS runs FROM _runs GROUP BY labels)
)
SELECT CAST(NULL AS BIGINT) AS timeline,
    array_prepend(
        CASE WHEN s.compared = 0 THEN 'No four runs have the same labels, so none can be compared.'
            WHEN o.runs = 0 THEN 'None of the ' || s.compared || ' runs compared stands out.'
            ELSE o.runs || ' of the ' || s.compared || ' runs compared ' || CASE o.runs WHEN 1 THEN 'stands' ELSE 'stand' END || ' out.'
        END,
        array_slice(o.texts, 1, 5)
    ) AS findings,
    [CASE WHEN s.compared < s.runs THEN (s.runs - s.compared) || ' of the runs have too few with the same labels. Give --group-by the labels that matter.' END] AS advice
FROM (SELECT count(*) AS runs, array_agg(run || ': ' || text || '.' ORDER BY score DESC, run) AS texts FROM of_runs) o
CROSS JOIN sizes s;
