-- Imbalance between threads, slow requests, and I/O that the verdict leaves out.
CREATE MATERIALIZED VIEW _io_detail_findings AS
WITH askers AS (
    SELECT t.*, w.tid IS NOT NULL AS is_workload
    FROM io_threads t
    LEFT JOIN _workload w ON w.timeline = t.timeline AND w.tid = t.tid
    WHERE t.requests > 0
),
-- The process that moved the most, of those with several threads at it.
siblings AS (
    SELECT timeline, count(*) AS threads, 100.0 * max(bytes) / sum(bytes) AS percent, first_value(thread ORDER BY bytes DESC, tid) AS thread,
        first_value(tid ORDER BY bytes DESC, tid) AS tid, row_number() OVER (PARTITION BY timeline ORDER BY sum(bytes) DESC, leader) AS place
    FROM askers
    WHERE is_workload AND percent >= 1
    GROUP BY timeline, leader
    HAVING count(*) > 1
),
outside AS (
    SELECT timeline, sum(percent) FILTER (WHERE NOT is_workload) AS percent,
        first_value(thread ORDER BY bytes DESC, tid) FILTER (WHERE NOT is_workload) AS thread
    FROM askers
    GROUP BY timeline
),
classes AS (
    SELECT timeline, sum(slow) AS slow, sum(requests) AS requests, max(max_ns) AS max_ns FROM io_latency GROUP BY timeline
)
SELECT c.timeline,
    [
        CASE WHEN s.percent * s.threads >= 140 THEN 'The threads are out of balance: ' || coalesce(s.thread, 'one') || ' (tid ' || s.tid || ') moves '
            || percent_text(s.percent) || ' of the bytes of the ' || s.threads || ' that share the work.' END,
        CASE WHEN c.slow > 0 THEN number_text(c.slow) || ' of ' || number_text(c.requests) || ' requests took over ' || duration_text(io_slow_ns)
            || '; the slowest took ' || duration_text(c.max_ns) || '.' END,
        CASE WHEN o.percent >= 20 THEN 'The verdict leaves out ' || percent_text(o.percent) || ' of the bytes, which other threads asked for, above all '
            || coalesce(o.thread, 'one with no name') || '. Buffered writes show as a kworker''s.' END
    ] AS findings,
    [CASE WHEN s.percent * s.threads >= 140 THEN 'Share the I/O evenly between the threads, if the others wait for the busiest.' END] AS advice
FROM classes c
CROSS JOIN settings
LEFT JOIN siblings s ON s.timeline = c.timeline AND s.place = 1
LEFT JOIN outside o ON o.timeline = c.timeline;
