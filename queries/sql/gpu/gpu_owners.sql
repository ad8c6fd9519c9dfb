-- The processes that keep each engine busy. `percent` is of all that they do.
CREATE MATERIALIZED VIEW gpu_owners AS
SELECT *, 100.0 * busy_ns / nullif(sum(busy_ns) OVER (PARTITION BY timeline, device, engine), 0) AS percent
FROM (
    SELECT timeline, device, engine, pid, process, span_length(span_set(ts, dur)) AS busy_ns, count(*) AS tasks
    FROM _gpu_work
    GROUP BY timeline, device, engine, pid, process
)
ORDER BY timeline, busy_ns DESC, device, engine, pid;
