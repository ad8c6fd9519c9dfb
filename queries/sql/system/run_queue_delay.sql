-- The waits of runnable threads for a CPU, by their length.
CREATE MATERIALIZED VIEW run_queue_delay AS
SELECT timeline, bucket_start(dur) AS from_ns, bucket_end(min(dur)) AS to_ns, count(*) AS waits,
    100.0 * count(*) / sum(count(*)) OVER (PARTITION BY timeline) AS percent, sum(dur) AS total_ns
FROM filtered.thread_states
WHERE state = 'runnable' AND NOT clipped
GROUP BY timeline, bucket_start(dur)
ORDER BY timeline, from_ns;
