-- Whether the CPU or the GPU holds the run back, for each device. `percent` is its busy share, and `max_speedup`
-- the gain if it never idled. `startup_ns` and `wind_down_ns` are the recorded work before and after its window.
-- Unless `measured`, busy time is an upper bound.
CREATE MATERIALIZED VIEW gpu_verdict AS
WITH work AS (
    SELECT timeline, min(piece['ts']) AS first_ts, max(piece['ts'] + piece['dur']) AS last_ts
    FROM (
        SELECT a.timeline, unnest(span_bridge(span_union(span_union(a.running, a.in_flight), h.spans), 9223372036854775807)) AS piece
        FROM _activity a
        LEFT JOIN _host_work h ON h.timeline = a.timeline
    )
    GROUP BY timeline
)
SELECT v.timeline, v.device, v.bound, v.cause, v.elapsed_ns, v.gpu_busy_ns, v.max_speedup, v.percent, v.idle_cause, v.start_ns,
    greatest(d.first_ts - w.first_ts, 0) AS startup_ns, greatest(w.last_ts - d.last_ts, 0) AS wind_down_ns,
    d.measured
FROM _gpu_verdicts v
JOIN _devices d ON d.timeline = v.timeline AND d.device = v.device
LEFT JOIN work w ON w.timeline = v.timeline
WHERE v.name IS NULL
ORDER BY v.timeline, length(v.device), v.device;
