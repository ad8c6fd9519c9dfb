-- Each figure on each side of a diff: the mean of its runs, and their variance.
CREATE MATERIALIZED VIEW _sides AS
WITH figures AS (
    SELECT run, cohort, kind, name, unit, adds_up, value, step, whole FROM _figures
    UNION ALL
    SELECT r.run, r.cohort, 'total', function_key(function, module), 'ns', true, sum(total_ns), 1.0 * sum(total_ns) / sum(samples), max(total_ns * 100 / percent)
    FROM hotspots_total JOIN _runs r USING (timeline)
    WHERE total_ns > 0
    GROUP BY r.run, r.cohort, function_key(function, module)
),
kinds AS (
    SELECT cohort, kind, unit, count(DISTINCT run) AS runs, avg(whole) AS whole FROM figures GROUP BY cohort, kind, unit
),
sums AS (
    SELECT cohort, kind, name, unit, count(*) AS runs, avg(value) AS mean, coalesce(var_pop(value), 0) AS variance, avg(step) AS step
    FROM figures
    GROUP BY cohort, kind, name, unit
),
filled AS (
    SELECT k.cohort, n.kind, n.name, n.unit, n.step, CASE WHEN n.adds_up THEN k.runs ELSE s.runs END AS runs, coalesce(s.runs, 0) AS present,
        coalesce(s.mean, 0) AS mean, coalesce(s.variance, 0) AS variance, CASE WHEN n.adds_up THEN k.whole ELSE s.mean END AS whole
    FROM (SELECT kind, name, unit, bool_or(adds_up) AS adds_up, avg(step) AS step FROM figures GROUP BY kind, name, unit) n
    JOIN kinds k ON k.kind = n.kind AND k.unit = n.unit
    LEFT JOIN sums s ON s.cohort = k.cohort AND s.kind = n.kind AND s.name = n.name AND s.unit = n.unit
)
SELECT cohort, kind, name, unit, step, runs, whole, mean * present / runs AS mean,
    (variance * present + mean * mean * present * (runs - present) / runs) / nullif(runs - 1, 0) AS variance
FROM filled
WHERE runs > 0;
