-- The mean of each GPU counter while each kernel ran. A counter that is read less often than kernels change mixes them.
CREATE MATERIALIZED VIEW gpu_kernel_counters AS
SELECT g.timeline, g.name, c.scope, c.name AS counter, c.unit, sum(overlap_ns(c.ts, c.dur, g.ts, g.dur)) AS total_ns,
    sum(c.value * overlap_ns(c.ts, c.dur, g.ts, g.dur)) / nullif(sum(overlap_ns(c.ts, c.dur, g.ts, g.dur)), 0) AS mean
FROM filtered.gpu_tasks g
JOIN (SELECT * FROM _gpu_readings WHERE pid IS NULL) c ON c.timeline = g.timeline AND c.ts < g.ts + g.dur AND g.ts < c.ts + c.dur
WHERE c.scope IN ('gpu', 'gpu' || g.device)
GROUP BY g.timeline, g.name, c.scope, c.name, c.unit
ORDER BY g.timeline, total_ns DESC, g.name, counter, c.scope, c.unit;
