-- GPU time by the innermost operator or annotation that was open on the launching thread.
CREATE MATERIALIZED VIEW gpu_launchers AS
WITH launches AS (
    SELECT timeline, tid, submit_ts, dur, name FROM filtered.gpu_tasks WHERE submit_ts IS NOT NULL
),
innermost AS (
    SELECT timeline, tid, task, piece['ts'] AS ts, piece['dur'] AS dur
    FROM (
        SELECT timeline, tid, task, unnest(spans) AS piece
        FROM (
            SELECT t.timeline, t.tid, t.name AS task, self_spans(t.ts, t.dur) OVER (PARTITION BY t.timeline, t.tid) AS spans
            FROM (SELECT * FROM once.tasks WHERE role IN ('operator', 'annotation', 'function') OR domain = 'MediaSDK') t
            LEFT SEMI JOIN launches l ON l.timeline = t.timeline AND l.tid = t.tid AND t.ts <= l.submit_ts AND l.submit_ts < t.ts + t.dur
        )
    )
)
SELECT l.timeline, t.task, l.name, count(*) AS count, sum(l.dur) AS total_ns,
    100.0 * sum(l.dur) / nullif(sum(sum(l.dur)) OVER (PARTITION BY l.timeline), 0) AS percent
FROM launches l
JOIN innermost t ON t.timeline = l.timeline AND t.tid = l.tid AND t.ts <= l.submit_ts AND l.submit_ts < t.ts + t.dur
GROUP BY l.timeline, t.task, l.name
ORDER BY l.timeline, total_ns DESC, t.task, l.name;
