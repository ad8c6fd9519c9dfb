-- Each device's window, from its first task to its last, and when it was busy with each kind of task.
-- The time filter is applied later, so that it moves neither the window nor the length of a gap.
-- Where only a media library was recorded, its waits stand in for a device named `media`.
CREATE MATERIALIZED VIEW _devices AS
SELECT timeline, device, min(ts) AS first_ts, max(ts + dur) AS last_ts,
    span_set(ts, dur) FILTER (WHERE kind IN ('kernel', 'packet')) AS kernels,
    span_set(ts, dur) FILTER (WHERE kind = 'collective') AS collectives,
    span_set(ts, dur) AS busy, bool_and(measured) AS measured, bool_or(kind <> 'packet') AS has_kernels, false AS stands_in
FROM chosen.gpu_tasks
GROUP BY timeline, device
UNION ALL
SELECT t.timeline, 'media', min(ts), max(ts + dur), span_set(ts, dur), span(0, 0), span_set(ts, dur), false, false, true
FROM (SELECT * FROM chosen.tasks WHERE domain = 'MediaSDK' AND role = 'wait') t
LEFT ANTI JOIN (SELECT timeline FROM coverage WHERE kind = 'gpu') g ON g.timeline = t.timeline
GROUP BY t.timeline;
