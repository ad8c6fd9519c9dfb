-- What each thread of interest was doing. An `interrupt` piece lies inside a `running` one, and an `io` piece inside a wait.
CREATE VIEW _thread_time AS
WITH states AS (
    SELECT s.* FROM filtered.thread_states s LEFT SEMI JOIN _latency_threads t ON t.timeline = s.timeline AND t.tid = s.tid
),
-- A union, since handlers nest.
handlers AS (
    SELECT timeline, cpu, piece['ts'] AS ts, piece['dur'] AS dur
    FROM (SELECT timeline, cpu, unnest(span_set(ts, dur)) AS piece FROM once.interrupts GROUP BY timeline, cpu)
)
SELECT timeline, tid, state AS part, ts, dur, coalesce(i.waker, waker_tid) AS waker
FROM _waking_interrupts i
RIGHT JOIN states s ON s.waker_irq = i.waker_irq
UNION ALL
SELECT s.timeline, s.tid, 'interrupt', greatest(s.ts, h.ts), overlap_ns(s.ts, s.dur, h.ts, h.dur), NULL
FROM handlers h
JOIN states s ON s.timeline = h.timeline AND s.cpu = h.cpu AND s.ts < h.ts + h.dur AND h.ts < s.ts + s.dur
UNION ALL
SELECT timeline, tid, 'io', ts, dur, NULL FROM _io_waits;
