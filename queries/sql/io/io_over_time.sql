-- The load on each device in twenty parts of the trace. A request counts in the part in which it completes.
CREATE MATERIALIZED VIEW io_over_time AS
WITH load AS (
    SELECT b.timeline, q.device, b.ts, span_length(span_set(greatest(q.ts, b.ts), overlap_ns(q.ts, q.dur, b.ts, b.dur))) AS busy_ns,
        sum(overlap_ns(q.ts, q.dur, b.ts, b.dur)) AS request_ns, count(*) FILTER (WHERE q.ts + q.dur <= b.ts + b.dur) AS requests,
        sum(q.bytes) FILTER (WHERE q.ts + q.dur <= b.ts + b.dur AND q.op IN ('read', 'write')) AS bytes
    FROM _bins b
    JOIN covered.io_requests q ON q.timeline = b.timeline AND q.ts < b.ts + b.dur AND b.ts < q.ts + q.dur
    GROUP BY b.timeline, q.device, b.ts
)
SELECT b.timeline, d.device, b.ts, b.dur, b.start_ns, 100.0 * coalesce(l.busy_ns, 0) / b.covered_ns AS percent,
    1e9 * coalesce(l.requests, 0) / b.covered_ns AS iops, 1e9 * coalesce(l.bytes, 0) / b.covered_ns AS bytes_per_s,
    1.0 * l.request_ns / nullif(l.busy_ns, 0) AS mean_depth
FROM _bins b
JOIN io_devices d ON d.timeline = b.timeline
LEFT JOIN load l ON l.timeline = b.timeline AND l.device = d.device AND l.ts = b.ts
WHERE b.covered_ns > 0
ORDER BY b.timeline, d.busy_ns DESC, d.device, b.ts;
