-- The twenty longest idle gaps of each device, with the main cause, and the function sampled most in each or,
-- without samples, the task with the most time of its own there, if that has a tenth of the gap.
CREATE MATERIALIZED VIEW gpu_longest_gaps AS
WITH gaps AS (
    SELECT timeline, device, ts, dur
    FROM (
        SELECT timeline, device, piece['ts'] AS ts, piece['dur'] AS dur,
            row_number() OVER (PARTITION BY timeline, device ORDER BY piece['dur'] DESC, piece['ts']) AS place
        FROM (SELECT timeline, device, unnest(spans) AS piece FROM _gpu_idle)
    )
    WHERE place <= 20
),
causes AS (
    SELECT timeline, device, ts, dur, first_value(cause ORDER BY total_ns DESC, cause) AS cause
    FROM (
        SELECT g.timeline, g.device, g.ts, g.dur, s.cause, sum(s.dur) AS total_ns
        FROM gaps g
        JOIN gpu_states s ON s.timeline = g.timeline AND s.device = g.device AND g.ts <= s.ts AND s.ts < g.ts + g.dur
        GROUP BY g.timeline, g.device, g.ts, g.dur, s.cause
    )
    GROUP BY timeline, device, ts, dur
),
doings AS (
    SELECT g.timeline, g.device, g.ts, g.dur, s.function, true AS is_sampled, sum(s.dur) AS total_ns
    FROM (SELECT s.* FROM filtered.samples s LEFT SEMI JOIN _workload w ON w.timeline = s.timeline AND w.tid = s.tid) s
    JOIN gaps g ON g.timeline = s.timeline AND g.ts <= s.ts AND s.ts < g.ts + g.dur
    WHERE s.dur IS NOT NULL
    GROUP BY g.timeline, g.device, g.ts, g.dur, s.function
    UNION ALL
    SELECT timeline, device, ts, dur, name, false, sum(span_length(span_intersect(spans, span(ts, dur))))
    FROM (
        SELECT g.timeline, g.device, g.ts, g.dur, t.name, t.role,
            self_spans(t.ts, t.dur) OVER (PARTITION BY g.timeline, g.device, g.ts, t.tid) AS spans
        FROM filtered.tasks t
        JOIN gaps g ON g.timeline = t.timeline AND g.ts < t.ts + t.dur AND t.ts < g.ts + g.dur
    )
    WHERE role <> 'idle'
    GROUP BY timeline, device, ts, dur, name
)
SELECT c.timeline, c.device, c.ts, c.dur, c.ts - r.origin AS start_ns, c.cause, d.function
FROM causes c
JOIN _recorded r ON r.timeline = c.timeline
LEFT JOIN (
    SELECT timeline, device, ts, first_value(function ORDER BY is_sampled DESC, total_ns DESC, function) AS function
    FROM doings
    WHERE 10 * total_ns >= dur
    GROUP BY timeline, device, ts
) d ON d.timeline = c.timeline AND d.device = c.device AND d.ts = c.ts
ORDER BY c.timeline, c.dur DESC, c.device, c.ts;
