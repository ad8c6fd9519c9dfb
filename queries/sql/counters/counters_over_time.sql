-- Each counter in twenty parts of the run. An increase is spread evenly over the time between its two readings.
CREATE MATERIALIZED VIEW counters_over_time AS
SELECT *, 1e9 * total / dur AS per_s
FROM (
    SELECT b.timeline, c.name, c.scope, c.unit, b.ts, b.dur, b.start_ns,
        sum(c.amount * CASE WHEN c.dur = 0 THEN 1 ELSE 1.0 * overlap_ns(c.ts, c.dur, b.ts, b.dur) / c.dur END) AS total,
        sum(c.level * greatest(overlap_ns(c.ts, c.dur, b.ts, b.dur), 1)) / sum(greatest(overlap_ns(c.ts, c.dur, b.ts, b.dur), 1)) AS mean,
        min(c.level) AS min, max(c.level) AS max
    FROM _run_bins b
    JOIN (SELECT *, ts + greatest(dur, 1) AS end_ts FROM _counter_parts) c ON c.timeline = b.timeline AND c.ts < b.ts + b.dur AND b.ts < c.end_ts
    GROUP BY b.timeline, c.name, c.scope, c.unit, b.ts, b.dur, b.start_ns
)
ORDER BY timeline, name, scope, unit, ts;
