-- The rule for a verdict, applied to each device's window (`name` is null) and to each phase.
CREATE MATERIALIZED VIEW _gpu_verdicts AS
WITH times AS (
    SELECT timeline, device, CAST(NULL AS VARCHAR) AS name, cause, is_busy, first_ts, total_ns FROM gpu_causes
    UNION ALL
    SELECT s.timeline, s.device, p.name, s.cause, s.is_busy, min(greatest(p.ts, s.ts)), sum(overlap_ns(p.ts, p.dur, s.ts, s.dur))
    FROM _phases p
    JOIN gpu_states s ON s.timeline = p.timeline AND p.ts < s.ts + s.dur AND s.ts < p.ts + p.dur
    GROUP BY s.timeline, s.device, p.name, s.cause, s.is_busy
),
sums AS (
    SELECT timeline, device, name, min(first_ts) AS first_ts, sum(total_ns) AS elapsed_ns,
        coalesce(sum(total_ns) FILTER (WHERE is_busy), 0) AS gpu_busy_ns,
        first_value(cause ORDER BY total_ns DESC, cause) AS largest,
        first_value(cause ORDER BY total_ns DESC, cause) FILTER (WHERE NOT is_busy) AS largest_idle
    FROM times
    GROUP BY timeline, device, name
)
SELECT timeline, device, name,
    CASE
        WHEN percent >= gpu_bound_percent THEN 'gpu'
        WHEN percent > gpu_mixed_percent THEN 'mixed'
        WHEN largest_idle IN ('io', 'sleep') THEN 'neither'
        ELSE 'cpu'
    END AS bound,
    CASE WHEN percent > gpu_mixed_percent OR percent >= gpu_bound_percent THEN largest ELSE largest_idle END AS cause,
    largest_idle AS idle_cause, first_ts - origin AS start_ns, elapsed_ns, gpu_busy_ns, percent,
    1.0 * elapsed_ns / nullif(gpu_busy_ns, 0) AS max_speedup
FROM (SELECT *, 100.0 * gpu_busy_ns / elapsed_ns AS percent FROM sums)
JOIN _recorded USING (timeline)
CROSS JOIN settings;
