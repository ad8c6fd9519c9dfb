-- Steps and levels in one shape. A level weighs as much as the time that it covers; those that cover none weigh alike.
CREATE VIEW _counter_parts AS
SELECT timeline, name, scope, unit, pid, tid, averaged_ns, ts, dur, amount, CAST(NULL AS DOUBLE) AS level, is_reset FROM _counter_steps
UNION ALL
SELECT timeline, name, scope, unit, pid, tid, averaged_ns, ts, coalesce(dur, 0), NULL, value, NULL FROM filtered.counters WHERE kind = 'level';
