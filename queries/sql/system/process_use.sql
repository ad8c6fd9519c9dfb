-- For each process: its time on a CPU (`percent` is of all such time), how often it left one, and its time waiting for one.
CREATE MATERIALIZED VIEW process_use AS
SELECT timeline, leader AS pid, min(process) AS process, count(DISTINCT tid) AS threads,
    sum(total_ns) FILTER (WHERE state = 'running') AS running_ns,
    100.0 * sum(total_ns) FILTER (WHERE state = 'running')
        / nullif(sum(sum(total_ns) FILTER (WHERE state = 'running')) OVER (PARTITION BY timeline), 0) AS percent,
    sum(spells) FILTER (WHERE state = 'running') AS switches,
    sum(total_ns) FILTER (WHERE state = 'runnable') AS runnable_ns, max(max_ns) FILTER (WHERE state = 'runnable') AS max_delay_ns
FROM _spells
JOIN _threads USING (timeline, tid)
GROUP BY timeline, leader
ORDER BY timeline, running_ns DESC NULLS LAST, pid;
