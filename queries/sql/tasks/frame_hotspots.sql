-- The time per slow frame, and per good or fast frame, of each sampled function or, without samples, of each innermost task.
CREATE MATERIALIZED VIEW frame_hotspots AS
WITH frames AS (
    SELECT f.* FROM _frames f LEFT SEMI JOIN (SELECT * FROM frame_rates WHERE slow > 0) r ON r.timeline = f.timeline AND r.domain = f.domain
),
sampled AS (
    SELECT f.timeline, f.domain, f.class, s.function, s.module, sum(s.dur) AS total_ns
    FROM filtered.samples s
    JOIN frames f ON f.timeline = s.timeline AND f.ts <= s.ts AND s.ts < f.ts + f.dur
    WHERE s.dur IS NOT NULL AND s.tid <> 0 AND coalesce(f.pid = s.pid, true)
    GROUP BY f.timeline, f.domain, f.class, s.function, s.module
),
times AS (
    SELECT * FROM sampled
    UNION ALL
    SELECT f.timeline, f.domain, f.class, t.task, NULL, sum(overlap_ns(f.ts, f.dur, t.ts, t.dur))
    FROM (SELECT f.* FROM frames f LEFT ANTI JOIN sampled s ON s.timeline = f.timeline AND s.domain = f.domain) f
    JOIN _task_pieces t ON t.timeline = f.timeline AND f.ts < t.ts + t.dur AND t.ts < f.ts + f.dur
    GROUP BY f.timeline, f.domain, f.class, t.task
)
SELECT *, slow_ns - coalesce(other_ns, 0) AS extra_ns
FROM (
    SELECT t.timeline, t.domain, t.function, t.module, coalesce(sum(t.total_ns) FILTER (WHERE t.class = 'slow'), 0) / max(r.slow) AS slow_ns,
        coalesce(sum(t.total_ns) FILTER (WHERE t.class <> 'slow'), 0) / nullif(max(r.good + r.fast), 0) AS other_ns
    FROM times t
    JOIN frame_rates r ON r.timeline = t.timeline AND r.domain = t.domain
    GROUP BY t.timeline, t.domain, t.function, t.module
)
ORDER BY timeline, extra_ns DESC, domain, function, module;
