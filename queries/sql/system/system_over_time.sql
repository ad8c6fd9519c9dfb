-- Twenty parts of the trace: the share of the CPUs that is busy (`percent`) and idle, beside interrupts, frequency, and the power of the sensor with the most energy.
CREATE MATERIALIZED VIEW system_over_time AS
WITH parts AS (
    SELECT timeline, ts, dur, 'running' AS kind, 0.0 AS level FROM covered.thread_states WHERE state = 'running'
    UNION ALL
    SELECT timeline, ts, 1, 'interrupt', 0.0 FROM covered.interrupts
    UNION ALL
    SELECT timeline, ts, dur, kind, CASE kind WHEN 'frequency' THEN CAST(state AS DOUBLE) / 1000 END FROM covered.power_states
    UNION ALL
    SELECT timeline, ts, dur, 'power', watts FROM _power_pieces JOIN _main_sensors USING (timeline, domain, scope, name)
),
sums AS (
    SELECT timeline, bin_ts, sum(ns) FILTER (WHERE kind = 'running') AS running_ns, sum(ns) FILTER (WHERE kind = 'idle') AS idle_ns,
        sum(ns) FILTER (WHERE kind = 'interrupt') AS interrupts, sum(level * ns) FILTER (WHERE kind = 'power') / sum(ns) FILTER (WHERE kind = 'power') AS mean_watts,
        sum(level * ns) FILTER (WHERE kind = 'frequency') / sum(ns) FILTER (WHERE kind = 'frequency') AS mean_mhz
    FROM (
        SELECT b.timeline, b.ts AS bin_ts, p.kind, p.level, overlap_ns(p.ts, p.dur, b.ts, b.dur) AS ns
        FROM _bins b
        JOIN parts p ON p.timeline = b.timeline AND p.ts < b.ts + b.dur AND b.ts < p.ts + p.dur
    )
    GROUP BY timeline, bin_ts
),
cpus AS (
    SELECT timeline, count(*) AS cpus
    FROM (SELECT timeline, 'cpu' || cpu AS scope FROM cpu_use UNION SELECT timeline, scope FROM idle_residency WHERE entries IS NOT NULL)
    GROUP BY timeline
)
SELECT b.timeline, b.ts, b.dur, b.start_ns,
    CASE WHEN span_length(r.scheduler) > 0 THEN 100.0 * coalesce(s.running_ns, 0) / b.covered_ns / c.cpus END AS percent,
    CASE WHEN span_length(r.interrupts) > 0 THEN 1e9 * coalesce(s.interrupts, 0) / b.covered_ns END AS interrupts_per_s,
    100.0 * coalesce(s.idle_ns, 0 * max(s.idle_ns) OVER (PARTITION BY b.timeline)) / b.covered_ns / c.cpus AS idle_percent,
    s.mean_mhz, s.mean_watts
FROM _bins b
JOIN _recorded r ON r.timeline = b.timeline
JOIN cpus c ON c.timeline = b.timeline
LEFT JOIN sums s ON s.timeline = b.timeline AND s.bin_ts = b.ts
WHERE b.covered_ns > 0
ORDER BY b.timeline, b.ts;
