-- The verdicts on each side of a diff. One has changed only if no run before has the bound of any run after.
CREATE MATERIALIZED VIEW verdict_changes AS
SELECT name, before, after, shared = 0 AS is_changed
FROM (
    SELECT name, string_agg(before, ', ' ORDER BY bound) AS before, string_agg(after, ', ' ORDER BY bound) AS after,
        count(*) FILTER (WHERE before IS NOT NULL AND after IS NOT NULL) AS shared
    FROM (
        SELECT name, bound, min(verdict) FILTER (WHERE cohort = 'before') AS before, min(verdict) FILTER (WHERE cohort = 'after') AS after
        FROM _verdicts
        GROUP BY name, bound
    )
    GROUP BY name
)
WHERE before IS NOT NULL AND after IS NOT NULL
ORDER BY name;
