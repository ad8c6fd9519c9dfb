-- The one pass over the thread states that the overview needs: sums by thread, state and CPU.
CREATE MATERIALIZED VIEW _spells AS
SELECT timeline, tid, state, cpu, sum(dur) AS total_ns, max(dur) AS max_ns, count(*) FILTER (WHERE NOT clipped) AS spells
FROM covered.thread_states
WHERE state IN ('running', 'runnable')
GROUP BY timeline, tid, state, cpu;
