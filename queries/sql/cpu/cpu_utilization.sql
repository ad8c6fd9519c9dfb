-- The workload's use of the machine. `serial_ns` is the time with exactly one thread at useful work;
-- `mean_cpus` is effective over elapsed time, and `percent` that over the machine's CPUs.
CREATE MATERIALIZED VIEW cpu_utilization AS
SELECT e.timeline, e.cpus, e.elapsed_ns, e.cpu_time_ns, e.effective_ns,
    coalesce(CAST((e.cpu_time_ns - e.effective_ns) * r.spin_share AS BIGINT), 0) AS spin_ns,
    e.cpu_time_ns - e.effective_ns - coalesce(CAST((e.cpu_time_ns - e.effective_ns) * r.spin_share AS BIGINT), 0) AS overhead_ns,
    coalesce(h.total_ns, 0) AS serial_ns,
    1.0 * e.effective_ns / nullif(e.elapsed_ns, 0) AS mean_cpus,
    100.0 * e.effective_ns / nullif(e.elapsed_ns * e.cpus, 0) AS percent
FROM _effective e
LEFT JOIN (
    SELECT timeline, 1.0 * sum(dur) FILTER (WHERE class = 'spin') / sum(dur) AS spin_share FROM _runtime_samples GROUP BY timeline
) r ON r.timeline = e.timeline
LEFT JOIN cpu_histogram h ON h.timeline = e.timeline AND h.busy_cpus = 1
ORDER BY e.timeline;
