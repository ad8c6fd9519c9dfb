-- Each engine's busy share, and the mean number of tasks submitted and not yet done, in twenty parts of the run.
CREATE MATERIALIZED VIEW gpu_over_time AS
WITH load AS (
    SELECT b.timeline, g.device, g.engine, b.ts, span_length(span_set(greatest(g.ts, b.ts), overlap_ns(g.ts, g.dur, b.ts, b.dur))) AS busy_ns,
        sum(overlap_ns(g.submit_ts, g.ts + g.dur - g.submit_ts, b.ts, b.dur)) AS outstanding_ns
    FROM _run_bins b
    JOIN _gpu_work g ON g.timeline = b.timeline AND g.since < b.ts + b.dur AND b.ts < g.ts + g.dur
    GROUP BY b.timeline, g.device, g.engine, b.ts
)
SELECT b.timeline, e.device, e.engine, b.ts, b.dur, b.start_ns, 100.0 * coalesce(l.busy_ns, 0) / b.dur AS percent,
    1.0 * coalesce(l.outstanding_ns, 0) / b.dur AS mean_depth
FROM _run_bins b
JOIN gpu_engines e ON e.timeline = b.timeline
LEFT JOIN load l ON l.timeline = b.timeline AND l.device = e.device AND l.engine = e.engine AND l.ts = b.ts
ORDER BY b.timeline, e.busy_ns DESC, e.device, e.engine, b.ts;
