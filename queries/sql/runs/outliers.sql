-- The figures in which a run stands out from four or more with the same labels: by a `score` of 5, and by a tenth of its whole,
-- such as the CPU time. The runs that stand out most come first.
CREATE MATERIALIZED VIEW outliers AS
WITH members AS (
    SELECT *, count(*) OVER (PARTITION BY labels, kind, unit) AS runs FROM (SELECT DISTINCT labels, run, kind, unit FROM _figures)
),
filled AS (
    SELECT m.run, m.labels, n.kind, n.name, n.unit, n.step, coalesce(f.value, 0) AS value, f.whole
    FROM (
        SELECT labels, kind, name, unit, bool_or(adds_up) AS adds_up, avg(step) AS step
        FROM _figures
        GROUP BY labels, kind, name, unit
        HAVING max(value / nullif(whole, 0)) >= 0.05
    ) n
    JOIN members m ON m.labels = n.labels AND m.kind = n.kind AND m.unit = n.unit AND m.runs >= 4
    LEFT JOIN _figures f ON f.run = m.run AND f.kind = n.kind AND f.name = n.name AND f.unit = n.unit
    WHERE n.adds_up OR f.value IS NOT NULL
),
centred AS (
    SELECT f.*, t.typical, t.typical_whole, value - t.typical AS change
    FROM filled f
    JOIN (
        SELECT labels, kind, name, unit, median(value) AS typical, median(whole) AS typical_whole FROM filled GROUP BY labels, kind, name, unit HAVING count(*) >= 4
    ) t USING (labels, kind, name, unit)
),
scored AS (
    -- The spread is never taken as less than 2 %, nor as less than that of a count of samples.
    SELECT c.*, abs(change) / nullif(greatest(1.4826 * s.spread, 0.02 * typical, sqrt(greatest(typical, step) * step), 0.01 * abs(change)), 0) AS score,
        abs(change) / nullif(typical_whole, 0) AS effect
    FROM centred c
    JOIN (SELECT labels, kind, name, unit, median(abs(change)) AS spread FROM centred GROUP BY labels, kind, name, unit) s USING (labels, kind, name, unit)
)
SELECT run, nullif(labels, '') AS labels, kind, nullif(name, '') AS name, unit, value, typical, change, 100 * change / nullif(typical, 0) AS change_percent, score
FROM (SELECT *, max(effect) OVER (PARTITION BY run) AS greatest_effect FROM scored WHERE score >= 5 AND effect >= 0.1)
ORDER BY greatest_effect DESC, run, effect DESC, kind, name, unit;
