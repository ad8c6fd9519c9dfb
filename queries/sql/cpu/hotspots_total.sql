-- Each function with its callees: the samples that have it anywhere on their stack, once each.
CREATE MATERIALIZED VIEW hotspots_total AS
WITH by_id AS (
    SELECT source, t['function_id'] AS function_id, t['samples'] AS samples, nullif(t['dur'], 0) AS dur, t['weight'] AS weight
    FROM (SELECT source, unnest(function_totals(locations, weight, samples, dur)) AS t FROM _weighted_stacks GROUP BY source)
),
by_name AS (
    SELECT f.timeline, f.function, f.module, sum(samples) AS samples, sum(dur) AS total_ns, sum(weight) AS weight
    FROM by_id JOIN functions f USING (source, function_id)
    GROUP BY f.timeline, f.function, f.module
)
SELECT n.timeline, n.function, n.module, n.samples, n.total_ns, 100.0 * n.weight / w.total_weight AS percent,
    coalesce(h.samples, 0) AS self_samples, coalesce(h.cpu_time_ns, n.total_ns * 0) AS self_ns
FROM by_name n
JOIN _total_weight w ON w.timeline = n.timeline
LEFT JOIN hotspots h ON h.timeline = n.timeline AND h.function = n.function AND h.module = n.module
ORDER BY n.timeline, percent DESC, n.function, n.module;
