-- For each device with collectives: their time, and the part that no kernel hides. `percent` is that part of the window.
CREATE MATERIALIZED VIEW gpu_ranks AS
SELECT c.timeline, c.rank, c.device, c.collectives, c.collective_ns, coalesce(x.total_ns, 0) AS exposed_ns, coalesce(x.percent, 0) AS percent
FROM (
    SELECT g.timeline, g.device, min(s.rank) AS rank, count(*) AS collectives, span_length(span_set(g.ts, g.dur)) AS collective_ns
    FROM filtered.gpu_tasks g
    JOIN sources s ON s.source = g.source
    WHERE g.kind = 'collective'
    GROUP BY g.timeline, g.device
) c
LEFT JOIN gpu_causes x ON x.timeline = c.timeline AND x.device = c.device AND x.cause = 'communication'
ORDER BY c.rank, c.timeline, c.device;
