-- The verdict for each process that asked for I/O, whether or not it is part of the workload.
CREATE MATERIALIZED VIEW io_processes AS
SELECT v.timeline, v.pid, p.process, v.bound, v.io_ns, v.compute_ns, v.overlap_ns, v.max_speedup, v.percent
FROM _io_verdicts v
JOIN (SELECT timeline, leader, min(process) AS process FROM _threads GROUP BY timeline, leader) p ON p.timeline = v.timeline AND p.leader = v.pid
ORDER BY v.timeline, v.io_ns + v.overlap_ns DESC, v.pid;
