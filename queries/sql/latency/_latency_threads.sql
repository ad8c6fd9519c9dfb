-- The threads that `latency` explains: those with tasks, and the workload's.
CREATE MATERIALIZED VIEW _latency_threads AS
SELECT timeline, tid FROM filtered.tasks WHERE tid IS NOT NULL UNION SELECT timeline, tid FROM _workload;
