-- The workload's CPU time in threading and GPU runtimes. `percent` is of all its CPU time.
CREATE MATERIALIZED VIEW spin_and_overhead AS
SELECT s.timeline, s.class, s.runtime, s.function, s.module, sum(s.dur) AS cpu_time_ns, 100.0 * sum(s.dur) / max(u.cpu_time_ns) AS percent
FROM _runtime_samples s
JOIN cpu_utilization u ON u.timeline = s.timeline
GROUP BY s.timeline, s.class, s.runtime, s.function, s.module
ORDER BY s.timeline, sum(s.dur) DESC, s.function, s.module, s.class, s.runtime;
