-- Splits each task, and each thread's whole time (`name` is null), by what the thread was doing.
-- The waker is whoever ended the most of its waiting.
CREATE MATERIALIZED VIEW _waits AS
WITH subjects AS (
    SELECT DISTINCT timeline, tid, name, ts, dur FROM filtered.tasks WHERE tid IS NOT NULL
    UNION ALL
    SELECT t.timeline, t.tid, NULL, l.ts, l.dur FROM _latency_threads t JOIN filtered.timelines l ON l.timeline = t.timeline
),
by_waker AS (
    SELECT timeline, tid, name, ts, dur, waker_tid, waker_irq,
        sum(CASE part WHEN 'running' THEN ns WHEN 'interrupt' THEN -ns ELSE 0 END) AS running_ns,
        sum(CASE part WHEN 'runnable' THEN ns ELSE 0 END) AS runnable_ns,
        sum(CASE part WHEN 'io' THEN ns ELSE 0 END) AS io_ns,
        sum(CASE part WHEN 'interrupt' THEN ns ELSE 0 END) AS interrupt_ns,
        sum(CASE WHEN part IN ('sleeping', 'blocked') THEN ns ELSE 0 END) AS waiting_ns
    FROM (
        SELECT s.*, p.part, p.waker_tid, p.waker_irq, overlap_ns(s.ts, s.dur, p.ts, p.dur) AS ns
        FROM subjects s
        JOIN _thread_time p ON p.timeline = s.timeline AND p.tid = s.tid AND p.ts < s.ts + s.dur AND s.ts < p.ts + p.dur
    )
    GROUP BY timeline, tid, name, ts, dur, waker_tid, waker_irq
)
SELECT w.timeline, w.tid, w.name, w.ts, w.dur, sum(running_ns) AS running_ns, sum(runnable_ns) AS runnable_ns, sum(io_ns) AS io_ns,
    sum(interrupt_ns) AS interrupt_ns, sum(waiting_ns) AS waiting_ns,
    first_value(coalesce('interrupt ' || nullif(w.waker_irq, '[interrupt]'), CASE WHEN w.waker_irq IS NOT NULL THEN 'an interrupt' END,
            coalesce(t.thread, 'a thread') || ' (tid ' || w.waker_tid || ')')
        ORDER BY waiting_ns DESC, w.waker_tid, w.waker_irq) FILTER (WHERE w.waker_tid IS NOT NULL OR w.waker_irq IS NOT NULL) AS waker
FROM by_waker w
LEFT JOIN _threads t ON t.timeline = w.timeline AND t.tid = w.waker_tid
GROUP BY w.timeline, w.tid, w.name, w.ts, w.dur;
