-- The requests by their time from issue to completion.
CREATE MATERIALIZED VIEW io_histogram AS
SELECT timeline, bucket_start(latency_ns) AS from_ns, bucket_end(min(latency_ns)) AS to_ns, count(*) AS requests,
    100.0 * count(*) / sum(count(*)) OVER (PARTITION BY timeline) AS percent,
    count(*) FILTER (WHERE op = 'read') AS reads, count(*) FILTER (WHERE op = 'write') AS writes
FROM _requests
GROUP BY timeline, bucket_start(latency_ns)
ORDER BY timeline, from_ns;
