-- The mean of each GPU counter in twenty parts of the run.
CREATE MATERIALIZED VIEW gpu_counters_over_time AS
SELECT b.timeline, c.scope, c.name, c.unit, b.ts, b.dur, b.start_ns,
    sum(c.value * overlap_ns(c.ts, c.dur, b.ts, b.dur)) / nullif(sum(overlap_ns(c.ts, c.dur, b.ts, b.dur)), 0) AS mean
FROM _run_bins b
JOIN (SELECT * FROM _gpu_readings WHERE pid IS NULL) c ON c.timeline = b.timeline AND c.ts < b.ts + b.dur AND b.ts < c.ts + c.dur
GROUP BY b.timeline, c.scope, c.name, c.unit, b.ts, b.dur, b.start_ns
ORDER BY b.timeline, c.scope, c.name, c.unit, b.ts;
