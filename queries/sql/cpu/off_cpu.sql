-- The time that the workload's threads spent off the CPU, by state and by the stack with which they left it.
CREATE MATERIALIZED VIEW off_cpu AS
SELECT timeline, /*{waits_by*/ thread /*}*/, state, stack, sum(waits) AS waits, sum(dur) AS total_ns, max(max_ns) AS max_ns,
    100.0 * sum(dur) / nullif(sum(sum(dur)) OVER (PARTITION BY timeline), 0) AS percent
FROM (
    SELECT s.timeline, s.tid, t.pid, t.process, t.thread, s.state, s.waits, s.dur, s.max_ns, w.text AS stack
    FROM (
        SELECT timeline, source, tid, state, stack, count(*) AS waits, sum(dur) AS dur, max(dur) AS max_ns
        FROM filtered.thread_states
        WHERE state <> 'running'
        GROUP BY timeline, source, tid, state, stack
    ) s
    JOIN _workload USING (timeline, tid)
    JOIN _threads t ON t.timeline = s.timeline AND t.tid = s.tid
    LEFT JOIN _waiting_stacks w ON w.source = s.source AND w.stack = s.stack
)
GROUP BY timeline, /*{waits_by*/ thread /*}*/, state, stack
ORDER BY timeline, total_ns DESC, /*{waits_by*/ thread /*}*/, state, stack;
