-- The threads that asked for I/O or were blocked on it. `percent` is the share of all bytes. Of its time from its
-- first run to its last, `blocked_percent` is blocked on a disk, and `wait_percent` that or asleep on its own request.
CREATE MATERIALIZED VIEW io_threads AS
WITH parts AS (
    SELECT timeline, tid, count(*) AS requests, sum(moved_bytes) AS bytes, 0 AS blocked_ns, 0 AS io_wait_ns FROM _requests GROUP BY timeline, tid
    UNION ALL
    SELECT timeline, tid, 0, 0, sum(CASE state WHEN 'blocked' THEN dur ELSE 0 END), sum(dur) FROM _io_waits GROUP BY timeline, tid
),
sums AS (
    SELECT timeline, tid, sum(requests) AS requests, sum(bytes) AS bytes, sum(blocked_ns) AS blocked_ns, sum(io_wait_ns) AS waited_ns
    FROM parts
    GROUP BY timeline, tid
),
lives AS (
    SELECT timeline, tid, span_length(spans) AS compute_ns, span_length(span_bridge(spans, 9223372036854775807)) AS life_ns FROM _running
)
SELECT s.timeline, s.tid, t.thread, s.requests, s.bytes, 100.0 * s.bytes / nullif(sum(s.bytes) OVER (PARTITION BY s.timeline), 0) AS percent,
    t.pid, t.leader, l.compute_ns, CASE WHEN l.life_ns > 0 THEN s.waited_ns END AS io_wait_ns,
    100.0 * s.blocked_ns / nullif(greatest(l.life_ns, s.waited_ns + l.compute_ns), 0) AS blocked_percent,
    100.0 * s.waited_ns / nullif(greatest(l.life_ns, s.waited_ns + l.compute_ns), 0) AS wait_percent
FROM sums s
LEFT JOIN _threads t ON t.timeline = s.timeline AND t.tid = s.tid
LEFT JOIN lives l ON l.timeline = s.timeline AND l.tid = s.tid
ORDER BY s.timeline, s.bytes DESC, s.requests DESC, s.waited_ns DESC, s.tid;
