-- The load on each device, and its latency from issue to completion. `busy_ns` is the time with a request in flight, and
-- `mean_depth` the number in flight then. `percent` (busy), `iops` and `bytes_per_s` are over the time with no lost events.
CREATE MATERIALIZED VIEW io_devices AS
WITH totals AS (
    SELECT timeline, device, count(*) AS requests,
        sum(CASE op WHEN 'read' THEN bytes ELSE 0 END) AS read_bytes, sum(CASE op WHEN 'write' THEN bytes ELSE 0 END) AS write_bytes,
        span_length(span_set(ts, dur)) AS busy_ns, sum(dur) AS request_ns, array_sort(array_agg(latency_ns)) AS sorted
    FROM filtered.io_requests
    GROUP BY timeline, device
),
rates AS (
    SELECT timeline, device, count(*) AS requests, sum(CASE WHEN op IN ('read', 'write') THEN bytes ELSE 0 END) AS bytes,
        span_length(span_set(ts, dur)) AS busy_ns
    FROM covered.io_requests
    GROUP BY timeline, device
)
SELECT t.timeline, t.device, t.requests, t.read_bytes, t.write_bytes, t.busy_ns,
    sorted[(50 * t.requests + 99) / 100] AS p50_ns, sorted[(99 * t.requests + 99) / 100] AS p99_ns, sorted[t.requests] AS max_ns,
    100.0 * r.busy_ns / c.ns AS percent, 1e9 * r.requests / c.ns AS iops, 1e9 * r.bytes / c.ns AS bytes_per_s,
    1.0 * t.request_ns / nullif(t.busy_ns, 0) AS mean_depth
FROM totals t
LEFT JOIN rates r ON r.timeline = t.timeline AND r.device = t.device
JOIN (SELECT timeline, nullif(span_length(block), 0) AS ns FROM _recorded) c ON c.timeline = t.timeline
ORDER BY t.timeline, t.busy_ns DESC, t.device;
