-- The verdict for each phase and device, longest first.
CREATE MATERIALIZED VIEW gpu_phases AS
SELECT timeline, name, device, bound, cause, elapsed_ns, gpu_busy_ns, max_speedup, percent, idle_cause, start_ns
FROM _gpu_verdicts
WHERE name IS NOT NULL
ORDER BY timeline, elapsed_ns DESC, name, length(device), device;
