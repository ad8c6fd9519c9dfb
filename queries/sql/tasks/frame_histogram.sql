-- The frames of each domain by their length.
CREATE MATERIALIZED VIEW frame_histogram AS
SELECT timeline, domain, bucket_start(dur) AS from_ns, bucket_end(min(dur)) AS to_ns, count(*) AS frames,
    100.0 * count(*) / sum(count(*)) OVER (PARTITION BY timeline, domain) AS percent
FROM _frames
GROUP BY timeline, domain, bucket_start(dur)
ORDER BY timeline, domain, from_ns;
