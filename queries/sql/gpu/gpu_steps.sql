-- Communication in each `ProfilerStep#N` of each rank, and the part that no kernel hides.
CREATE MATERIALIZED VIEW gpu_steps AS
SELECT timeline, rank, device, step, ts, dur, start_ns, collective_ns, exposed_ns, 100.0 * exposed_ns / nullif(dur, 0) AS percent
FROM (
    SELECT t.timeline, k.rank, k.device, t.name AS step, t.ts, t.dur, t.ts - r.origin AS start_ns,
        span_length(span_intersect(d.collectives, span(t.ts, t.dur))) AS collective_ns,
        span_length(span_except(span_intersect(d.collectives, span(t.ts, t.dur)), d.kernels)) AS exposed_ns
    FROM (SELECT * FROM filtered.tasks WHERE role = 'annotation' AND name LIKE 'ProfilerStep#%') t
    JOIN sources s ON s.source = t.source
    JOIN gpu_ranks k ON k.timeline = t.timeline AND coalesce(k.rank, -1) = coalesce(s.rank, -1)
    JOIN _devices d ON d.timeline = k.timeline AND d.device = k.device
    JOIN _recorded r ON r.timeline = t.timeline
)
ORDER BY rank, timeline, device, ts;
