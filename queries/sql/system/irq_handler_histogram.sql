-- The runs of each interrupt handler, by their length.
CREATE MATERIALIZED VIEW irq_handler_histogram AS
SELECT timeline, kind, name, bucket_start(dur) AS from_ns, bucket_end(min(dur)) AS to_ns, count(*) AS count,
    100.0 * count(*) / sum(count(*)) OVER (PARTITION BY timeline, kind, name) AS percent
FROM filtered.interrupts
GROUP BY timeline, kind, name, bucket_start(dur)
ORDER BY timeline, kind, name, from_ns;
