-- The range of each counter's readings, as recorded. Unlike `counter_totals`, it needs no sort.
CREATE MATERIALIZED VIEW counter_ranges AS
SELECT timeline, name, scope, unit, kind, count(*) AS readings, min(value) AS min, max(value) AS max
FROM filtered.counters
GROUP BY timeline, name, scope, unit, kind
ORDER BY timeline, length(scope) NULLS FIRST, scope, name, unit, kind;
