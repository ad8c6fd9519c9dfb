-- For each device with collectives: their time, and the part that no kernel hides; `percent` is that part of the window.
-- `came_last` counts those that the rank reached last, and `kept_waiting_ns` is how long the others waited for it.
CREATE MATERIALIZED VIEW gpu_ranks AS
SELECT c.timeline, c.rank, c.device, c.collectives, c.collective_ns, coalesce(x.total_ns, 0) AS exposed_ns, coalesce(x.percent, 0) AS percent,
    l.came_last, l.kept_waiting_ns
FROM (
    SELECT g.timeline, g.device, min(s.rank) AS rank, count(*) AS collectives, span_length(span_set(g.ts, g.dur)) AS collective_ns
    FROM filtered.gpu_tasks g
    JOIN sources s ON s.source = g.source
    WHERE g.kind = 'collective'
    GROUP BY g.timeline, g.device
) c
LEFT JOIN gpu_causes x ON x.timeline = c.timeline AND x.device = c.device AND x.cause = 'communication'
JOIN _runs r ON r.timeline = c.timeline
LEFT JOIN _late_ranks l ON l.run = r.run AND l.rank = c.rank
ORDER BY c.timeline, c.rank, c.device;
