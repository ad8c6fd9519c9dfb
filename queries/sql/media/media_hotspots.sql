-- The functions sampled in each stage. A VPL perf log has no real thread ids, so there a stage has all the samples of its process meanwhile.
CREATE MATERIALIZED VIEW media_hotspots AS
WITH pieces AS (
    SELECT timeline, pid, tid, stage, piece['ts'] AS ts, piece['dur'] AS dur
    FROM (
        SELECT timeline, pid, tid, stage, unnest(span_merge(spans)) AS piece
        FROM (SELECT timeline, pid, CASE WHEN tid >= 0 THEN tid END AS tid, stage, spans FROM _media_spans)
        GROUP BY timeline, pid, tid, stage
    )
)
SELECT s.timeline, p.stage, s.function, s.module, count(*) AS samples, sum(s.dur) AS cpu_time_ns,
    100.0 * sum(s.weight) / nullif(sum(sum(s.weight)) OVER (PARTITION BY s.timeline, p.stage), 0) AS percent
FROM _shown_samples s
JOIN pieces p ON p.timeline = s.timeline AND p.ts <= s.ts AND s.ts < p.ts + p.dur
WHERE coalesce(p.tid = s.tid, p.pid = s.pid)
GROUP BY s.timeline, p.stage, s.function, s.module
ORDER BY s.timeline, samples DESC, p.stage, s.function, s.module;
