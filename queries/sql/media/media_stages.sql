-- Decode, VPP, encode and sync. `frames` are the jobs that ran, else the packets, and for sync its calls: a call that submits may give
-- no frame. `wait_ns` is the time in logged waits and `work_ns` the rest, both summed over threads.
-- Latency needs the job ids of a VPL perf log.
CREATE MATERIALIZED VIEW media_stages AS
WITH counts AS (
    SELECT timeline, stage, count(*) FILTER (WHERE is_call) AS calls, count(*) FILTER (WHERE is_packet) AS packets
    FROM _media_tasks
    WHERE stage IS NOT NULL
    GROUP BY timeline, stage
),
stages AS (
    SELECT c.timeline, c.stage, nullif(c.calls, 0) AS calls,
        coalesce(f.frames, nullif(c.packets, 0), CASE WHEN c.stage = 'sync' THEN c.calls END) AS frames,
        t.total_ns - t.wait_ns AS work_ns, t.wait_ns, f.latency_ns, f.lengths[(99 * f.frames + 99) / 100] AS p99_ns, f.lengths[f.frames] AS max_ns
    FROM counts c
    JOIN (SELECT timeline, stage, sum(span_length(spans)) AS total_ns, sum(span_length(waits)) AS wait_ns FROM _media_spans GROUP BY timeline, stage) t
        ON t.timeline = c.timeline AND t.stage = c.stage
    LEFT JOIN (
        SELECT timeline, stage, count(*) AS frames, sum(latency_ns) / count(*) AS latency_ns, array_sort(array_agg(latency_ns)) AS lengths
        FROM media_frames
        GROUP BY timeline, stage
    ) f ON f.timeline = c.timeline AND f.stage = c.stage
)
SELECT s.*, e.elapsed_ns, 1e9 * s.frames / nullif(e.elapsed_ns, 0) AS frames_per_s
FROM stages s
LEFT JOIN (SELECT timeline, max(ts + dur) - min(ts) AS elapsed_ns FROM _media_tasks WHERE is_call OR is_packet GROUP BY timeline) e
    ON e.timeline = s.timeline
ORDER BY s.timeline, array_position(['decode', 'vpp', 'encode', 'sync'], s.stage);
