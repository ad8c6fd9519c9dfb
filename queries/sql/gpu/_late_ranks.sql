-- For each collective, the rank that came last, and the longest that another waited for it. It ends for all at once, so the last
-- has the shortest. They are matched by name and order, not by time, since ranks need not share a clock.
CREATE MATERIALIZED VIEW _late_ranks AS
WITH numbered AS (
    SELECT r.run, s.rank, g.name, g.dur, row_number() OVER (PARTITION BY g.source, g.device, g.name ORDER BY g.ts) AS number,
        count(*) OVER (PARTITION BY g.source, g.device, g.name) AS runs
    FROM filtered.gpu_tasks g
    JOIN sources s ON s.source = g.source
    JOIN _runs r ON r.timeline = g.timeline
    WHERE g.kind = 'collective' AND s.rank IS NOT NULL
)
SELECT run, rank, count(*) AS came_last, sum(waited_ns) AS kept_waiting_ns
FROM (
    SELECT run, first_value(rank ORDER BY dur, rank) AS rank, max(dur) - min(dur) AS waited_ns
    FROM numbered
    GROUP BY run, name, number
    HAVING min(runs) = max(runs) AND min(rank) < max(rank)
)
GROUP BY run, rank;
