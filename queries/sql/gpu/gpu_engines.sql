-- Each engine or stream. `percent` is its busy share of the device's window, `queue_ns` the summed time from submission
-- until the device had the work, and `max_depth` the most tasks submitted and not yet done. Unless `measured`, busy time is an upper bound.
CREATE MATERIALIZED VIEW gpu_engines AS
SELECT e.timeline, e.device, e.engine, busy_ns,
    100.0 * busy_ns / nullif(max(last_ts) OVER (PARTITION BY e.timeline, e.device) - min(first_ts) OVER (PARTITION BY e.timeline, e.device), 0) AS percent,
    measured, tasks, queue_ns, max_depth
FROM (
    SELECT timeline, device, engine, span_length(span_set(ts, dur)) AS busy_ns, bool_and(measured) AS measured, count(*) AS tasks,
        min(ts) AS first_ts, max(ts + dur) AS last_ts,
        sum(coalesce(handed_ts, CASE WHEN measured THEN ts END) - submit_ts) AS queue_ns
    FROM filtered.gpu_tasks
    GROUP BY timeline, device, engine
) e
LEFT JOIN (SELECT timeline, device, engine, max(depth) AS max_depth FROM _gpu_depths GROUP BY timeline, device, engine) d
    ON d.timeline = e.timeline AND d.device = e.device AND d.engine = e.engine
ORDER BY e.timeline, busy_ns DESC, e.device, e.engine;
