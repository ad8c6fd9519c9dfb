-- Each device's window, from its first task to its last, and when it was busy with each kind of task.
-- The time filter is applied later, so that it moves neither the window nor the length of a gap.
CREATE MATERIALIZED VIEW _devices AS
SELECT timeline, device, min(ts) AS first_ts, max(ts + dur) AS last_ts,
    span_set(ts, dur) FILTER (WHERE kind IN ('kernel', 'packet')) AS kernels,
    span_set(ts, dur) FILTER (WHERE kind = 'collective') AS collectives,
    span_set(ts, dur) AS busy
FROM chosen.gpu_tasks
GROUP BY timeline, device;
