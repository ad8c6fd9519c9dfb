-- For each engine, the time by how many tasks were submitted and not yet done, in powers of two.
CREATE MATERIALIZED VIEW gpu_queue_histogram AS
SELECT timeline, device, engine, from_depth, 2 * from_depth - 1 AS to_depth, sum(dur) AS total_ns,
    100.0 * sum(dur) / sum(sum(dur)) OVER (PARTITION BY timeline, device, engine) AS percent
FROM (SELECT *, CAST(1 AS BIGINT) << CAST(floor(log2(depth + 0.5)) AS BIGINT) AS from_depth FROM _gpu_depths)
GROUP BY timeline, device, engine, from_depth
ORDER BY timeline, device, engine, from_depth;
