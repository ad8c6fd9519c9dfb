-- The `changes` of whole runs: elapsed, CPU and off-CPU time, frames, I/O latency and energy.
CREATE MATERIALIZED VIEW overall_changes AS
SELECT * FROM changes
WHERE kind NOT IN ('function', 'total', 'kernel', 'task')
ORDER BY array_position(['elapsed', 'cpu', 'off-cpu', 'frame', 'io', 'energy'], CAST(kind AS VARCHAR)), name;
