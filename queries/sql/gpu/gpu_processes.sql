-- Where several processes use a device: the busy share of each, from its first task to its last. Others may be why it is idle.
CREATE MATERIALIZED VIEW gpu_processes AS
SELECT timeline, device, pid, process,
    CASE WHEN percent >= gpu_bound_percent THEN 'gpu' WHEN waiting_percent >= gpu_bound_percent THEN 'shared gpu'
        WHEN waiting_percent > gpu_mixed_percent THEN 'mixed' ELSE 'cpu' END AS bound,
    elapsed_ns, gpu_busy_ns, percent, 1.0 * elapsed_ns / nullif(gpu_busy_ns, 0) AS max_speedup, measured
FROM (
    SELECT *, 100.0 * gpu_busy_ns / nullif(elapsed_ns, 0) AS percent, 100.0 * outstanding_ns / nullif(elapsed_ns, 0) AS waiting_percent,
        count(*) OVER (PARTITION BY timeline, device) AS processes
    FROM (
        SELECT timeline, device, pid, process, max(ts + dur) - min(since) AS elapsed_ns, span_length(span_set(ts, dur)) AS gpu_busy_ns,
            span_length(span_set(since, ts + dur - since)) AS outstanding_ns, bool_and(measured) AS measured
        FROM _gpu_work
        WHERE pid IS NOT NULL
        GROUP BY timeline, device, pid, process
    )
)
CROSS JOIN settings
WHERE processes > 1
ORDER BY timeline, gpu_busy_ns DESC, device, pid;
