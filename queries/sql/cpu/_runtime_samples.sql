-- The workload's samples that are spin or overhead. GPU drivers have no symbols, so a sample inside a
-- call that waits for the GPU is spin, whatever it matches.
CREATE MATERIALIZED VIEW _runtime_samples AS
SELECT s.timeline, s.tid, s.ts, s.dur, s.function, s.module,
    CASE WHEN w.tid IS NULL THEN r.class ELSE 'spin' END AS class, coalesce(r.runtime, 'GPU wait') AS runtime
FROM filtered.samples s
JOIN _workload USING (timeline, tid)
LEFT JOIN _runtime_functions r ON r.source = s.source AND r.function_id = s.location >> 32
LEFT JOIN (
    SELECT timeline, tid, piece['ts'] AS ts, piece['dur'] AS dur
    FROM (SELECT timeline, tid, unnest(span_set(ts, dur)) AS piece FROM once.tasks WHERE role = 'wait' GROUP BY timeline, tid)
) w ON w.timeline = s.timeline AND w.tid = s.tid AND w.ts <= s.ts AND s.ts < w.ts + w.dur
WHERE s.dur IS NOT NULL AND (r.class IS NOT NULL OR w.tid IS NOT NULL);
