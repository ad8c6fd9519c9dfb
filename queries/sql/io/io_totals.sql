-- The requests by operation, or by the keys of `--group-by`. `percent` is the share of all bytes.
CREATE MATERIALIZED VIEW io_totals AS
SELECT timeline, /*{requests_by*/ op /*}*/, count(*) AS requests, sum(moved_bytes) AS bytes,
    100.0 * sum(moved_bytes) / nullif(sum(sum(moved_bytes)) OVER (PARTITION BY timeline), 0) AS percent,
    span_length(span_set(ts, dur)) AS busy_ns, sum(latency_ns) / count(*) AS mean_ns, max(latency_ns) AS max_ns
FROM _requests
GROUP BY timeline, /*{requests_by*/ op /*}*/
ORDER BY timeline, bytes DESC, requests DESC, /*{requests_by*/ op /*}*/;
