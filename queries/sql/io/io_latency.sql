-- For each device and operation: the time in the queue before issue, the time from issue to completion, and how many
-- requests were fast, good and slow by that (`--io-fast`, `--io-slow`).
CREATE MATERIALIZED VIEW io_latency AS
SELECT timeline, device, op, requests,
    queued[(50 * queue_count + 99) / 100] AS queue_p50_ns, queued[(99 * queue_count + 99) / 100] AS queue_p99_ns,
    served[(50 * requests + 99) / 100] AS p50_ns, served[(99 * requests + 99) / 100] AS p99_ns, served[requests] AS max_ns,
    fast, requests - fast - slow AS good, slow
FROM (
    SELECT timeline, device, op, count(*) AS requests, count(queue_ns) AS queue_count,
        array_sort(array_agg(queue_ns), 'ASC', 'NULLS LAST') AS queued, array_sort(array_agg(latency_ns)) AS served,
        count(*) FILTER (WHERE latency_ns < io_fast_ns) AS fast, count(*) FILTER (WHERE latency_ns > io_slow_ns) AS slow
    FROM filtered.io_requests CROSS JOIN settings
    GROUP BY timeline, device, op
)
ORDER BY timeline, requests DESC, device, op;
