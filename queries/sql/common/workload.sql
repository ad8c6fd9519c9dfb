-- The processes that verdicts are about, and why those.
CREATE MATERIALIZED VIEW workload AS
SELECT timeline, leader AS pid, min(process) AS process, count(*) AS threads,
    ['named by a filter', 'launched or sampled', 'submits the work', 'submits the I/O', 'ran'][min(tier)] AS reason
FROM _workload
GROUP BY timeline, leader
ORDER BY timeline, threads DESC, pid;
