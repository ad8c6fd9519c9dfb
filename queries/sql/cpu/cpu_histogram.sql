-- The time during which the workload kept each number of CPUs at useful work. Of the machine's CPUs,
-- up to 50 % is `poor`, up to 85 % `ok`, and more `ideal`; none is `idle`.
CREATE MATERIALIZED VIEW cpu_histogram AS
WITH at_work AS (
    -- Samples place a thread only to within a period, so more threads than CPUs can seem to run.
    SELECT timeline, cpus, elapsed_ns, least(level['depth'], cpus) AS busy_cpus, level['dur'] AS dur
    FROM (SELECT timeline, cpus, elapsed_ns, unnest(depths) AS level FROM _effective)
),
levels AS (
    SELECT * FROM at_work
    UNION ALL
    SELECT e.timeline, e.cpus, e.elapsed_ns, 0, e.elapsed_ns - coalesce(sum(w.dur), 0)
    FROM _effective e
    LEFT JOIN at_work w ON w.timeline = e.timeline
    GROUP BY e.timeline, e.cpus, e.elapsed_ns
)
SELECT timeline, busy_cpus,
    CASE WHEN busy_cpus = 0 THEN 'idle' WHEN 100 * busy_cpus <= 50 * cpus THEN 'poor' WHEN 100 * busy_cpus <= 85 * cpus THEN 'ok'
        WHEN cpus IS NOT NULL THEN 'ideal' END AS class,
    sum(dur) AS total_ns, 100.0 * sum(dur) / nullif(elapsed_ns, 0) AS percent
FROM levels
GROUP BY timeline, cpus, elapsed_ns, busy_cpus
ORDER BY timeline, busy_cpus;
