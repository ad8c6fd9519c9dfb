-- The hundred slowest requests, with the thread and the stack that asked.
CREATE MATERIALIZED VIEW io_slowest AS
SELECT q.timeline, q.ts, q.ts - r.origin AS start_ns, q.latency_ns, q.queue_ns, q.device, q.op, q.sector, q.bytes, q.tid, t.thread, w.text AS stack
FROM (
    SELECT *, row_number() OVER (PARTITION BY timeline ORDER BY latency_ns DESC, ts, sector) AS place
    FROM (
        -- Spares the sort all that cannot be among them.
        SELECT q.* FROM _requests q
        JOIN (
            SELECT timeline, max(from_ns) AS floor_ns
            FROM (
                SELECT timeline, from_ns, sum(requests) OVER (PARTITION BY timeline ORDER BY from_ns DESC) AS slower,
                    sum(requests) OVER (PARTITION BY timeline) AS requests
                FROM io_histogram
            )
            WHERE slower >= least(requests, 100)
            GROUP BY timeline
        ) f ON f.timeline = q.timeline AND q.latency_ns >= f.floor_ns
    )
) q
JOIN _recorded r ON r.timeline = q.timeline
LEFT JOIN _threads t ON t.timeline = q.timeline AND t.tid = q.tid
LEFT JOIN _waiting_stacks w ON w.source = q.source AND w.stack = q.stack
WHERE q.place <= 100
ORDER BY q.timeline, q.place;
