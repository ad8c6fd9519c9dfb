-- When a thread was waiting for a disk: blocked while any request was outstanding, since a journal or a worker
-- may have asked on its behalf, or asleep while one of its own was. With no request, a wait is not the disk's.
CREATE MATERIALIZED VIEW _io_waits AS
WITH outstanding AS (
    SELECT timeline, tid, span_set(ts - coalesce(queue_ns, 0), dur + coalesce(queue_ns, 0)) AS spans FROM once.io_requests GROUP BY timeline, tid
),
-- Blocked spells have the key -1, which stands for any thread.
awaited AS (
    SELECT timeline, key, piece['ts'] AS ts, piece['dur'] AS dur
    FROM (
        SELECT timeline, key, unnest(span_merge(spans)) AS piece
        FROM (SELECT timeline, unnest([tid, -1]) AS key, spans FROM outstanding)
        GROUP BY timeline, key
    )
)
SELECT s.timeline, s.tid, s.state, greatest(s.ts, a.ts) AS ts, overlap_ns(s.ts, s.dur, a.ts, a.dur) AS dur
FROM awaited a
JOIN filtered.thread_states s ON a.timeline = s.timeline AND a.key = CASE s.state WHEN 'blocked' THEN -1 ELSE s.tid END
    AND s.ts < a.ts + a.dur AND a.ts < s.ts + s.dur
WHERE s.state IN ('blocked', 'sleeping');
