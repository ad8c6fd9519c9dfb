-- Each counter. For one that adds up: the sum of its increases, and that per second. For a level: its mean and range.
CREATE MATERIALIZED VIEW counter_totals AS
SELECT timeline, name, scope, unit, sum(amount) AS total, 1e9 * sum(amount) / nullif(max(ts + dur) - min(ts), 0) AS per_s,
    coalesce(sum(level * dur) / nullif(sum(dur), 0), avg(level)) AS mean, min(level) AS min, max(level) AS max, count(*) AS readings,
    nullif(count(*) FILTER (WHERE is_reset), 0) AS resets
FROM _counter_parts
GROUP BY timeline, name, scope, unit
ORDER BY timeline, length(scope) NULLS FIRST, scope, name, unit;
