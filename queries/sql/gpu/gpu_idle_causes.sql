-- What the workload did while a device was idle: the functions sampled then or, without samples, the innermost
-- operator of each thread, else the innermost annotation (with its category as `module`). `percent` is of the idle time.
CREATE MATERIALIZED VIEW gpu_idle_causes AS
WITH sampled AS (
    SELECT s.timeline, device, /*{idle_by*/ function, module /*}*/, count(*) AS samples, sum(s.dur) AS total_ns, max(g.idle_ns) AS idle_ns
    FROM (SELECT s.* FROM filtered.samples s LEFT SEMI JOIN _workload w ON w.timeline = s.timeline AND w.tid = s.tid) s
    JOIN _gpu_gaps g ON g.timeline = s.timeline AND g.ts <= s.ts AND s.ts < g.ts + g.dur
    WHERE s.dur IS NOT NULL
    GROUP BY s.timeline, device, /*{idle_by*/ function, module /*}*/
),
-- API calls count towards the operator that makes them, if operators were recorded.
innermost AS (
    SELECT t.* EXCEPT (ts, dur), t.name AS function, t.domain AS module, t.role = 'operator' AS is_operator,
        self_spans(t.ts, t.dur) OVER (PARTITION BY t.timeline, t.tid) AS spans
    FROM filtered.tasks t
    LEFT SEMI JOIN (SELECT * FROM _gpu_gaps WHERE NOT is_sampled) g ON g.timeline = t.timeline AND g.ts < t.ts + t.dur AND t.ts < g.ts + g.dur
        AND (t.role NOT IN ('call', 'wait') OR NOT g.has_operators)
),
covering AS (
    SELECT t.timeline, device, /*{idle_by*/ function, module /*}*/, CAST(NULL AS BIGINT) AS samples,
        sum(overlap_ns(t.piece_ts, t.piece_dur, g.ts, g.dur)) AS total_ns, max(g.idle_ns) AS idle_ns
    FROM (
        SELECT *, piece['ts'] AS piece_ts, piece['dur'] AS piece_dur FROM (SELECT * EXCEPT (spans), unnest(spans) AS piece FROM innermost)
    ) t
    JOIN _gpu_gaps g ON g.timeline = t.timeline AND g.in_operator = t.is_operator AND g.ts < t.piece_ts + t.piece_dur AND t.piece_ts < g.ts + g.dur
    WHERE NOT g.is_sampled
    GROUP BY t.timeline, device, /*{idle_by*/ function, module /*}*/
)
SELECT * EXCEPT (idle_ns), 100.0 * total_ns / idle_ns AS percent
FROM (SELECT * FROM sampled UNION ALL SELECT * FROM covering)
ORDER BY timeline, total_ns DESC, device, /*{idle_by*/ function, module /*}*/;
