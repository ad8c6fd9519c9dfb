-- The verdict for each phase, longest first.
CREATE MATERIALIZED VIEW io_phases AS
SELECT timeline, name, bound, io_ns, compute_ns, overlap_ns, max_speedup, percent
FROM _io_verdicts
WHERE name IS NOT NULL
ORDER BY timeline, active_ns DESC, name;
