-- The runs of all interrupt handlers, by their length. `hard` includes the vectors.
CREATE MATERIALIZED VIEW irq_histogram AS
SELECT timeline, from_ns, to_ns, sum(count) AS count, 100.0 * sum(count) / sum(sum(count)) OVER (PARTITION BY timeline) AS percent,
    sum(CASE kind WHEN 'soft' THEN 0 ELSE count END) AS hard, sum(CASE kind WHEN 'soft' THEN count ELSE 0 END) AS soft
FROM irq_handler_histogram
GROUP BY timeline, from_ns, to_ns
ORDER BY timeline, from_ns;
