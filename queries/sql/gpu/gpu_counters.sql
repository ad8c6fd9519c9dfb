-- Each GPU counter's mean over time, and its range. For an engine's busy share, `busy_ns` is the time that it amounts to.
CREATE MATERIALIZED VIEW gpu_counters AS
SELECT timeline, scope, name, pid, unit, coalesce(sum(value * dur) / nullif(sum(dur), 0), avg(value)) AS mean, min(value) AS min, max(value) AS max,
    CASE WHEN name LIKE '% busy' THEN CAST(round(sum(value * dur) / 100) AS BIGINT) END AS busy_ns
FROM _gpu_readings
GROUP BY timeline, scope, name, pid, unit
ORDER BY timeline, scope, pid NULLS FIRST, busy_ns DESC NULLS LAST, max = 0, name, unit;
