-- Splits each task, and each thread's whole time (`name` is null), by what the thread was doing.
-- The waker is whoever ended the most of its waiting.
CREATE MATERIALIZED VIEW _waits AS
WITH subjects AS (
    SELECT DISTINCT timeline, tid, name, ts, dur FROM filtered.tasks WHERE tid IS NOT NULL
    UNION ALL
    SELECT t.timeline, t.tid, NULL, l.ts, l.dur FROM _latency_threads t JOIN filtered.timelines l ON l.timeline = t.timeline
),
split AS (
    SELECT timeline, tid, name, ts, dur,
        sum(CASE part WHEN 'running' THEN ns WHEN 'interrupt' THEN -ns ELSE 0 END) AS running_ns,
        sum(CASE part WHEN 'runnable' THEN ns ELSE 0 END) AS runnable_ns,
        sum(CASE part WHEN 'io' THEN ns ELSE 0 END) AS io_ns,
        sum(CASE part WHEN 'interrupt' THEN ns ELSE 0 END) AS interrupt_ns,
        sum(CASE WHEN part IN ('sleeping', 'blocked') THEN ns ELSE 0 END) AS waiting_ns,
        heaviest(waker, CASE WHEN part IN ('sleeping', 'blocked') THEN ns ELSE 0 END) AS waker
    FROM (
        SELECT s.*, p.part, p.waker, overlap_ns(s.ts, s.dur, p.ts, p.dur) AS ns
        FROM subjects s
        JOIN _thread_time p ON p.timeline = s.timeline AND p.tid = s.tid AND p.ts < s.ts + s.dur AND s.ts < p.ts + p.dur
    )
    GROUP BY timeline, tid, name, ts, dur
)
SELECT s.* EXCEPT (waker), coalesce(i.name, coalesce(t.thread, 'a thread') || ' (tid ' || s.waker || ')') AS waker
FROM split s
LEFT JOIN _waking_interrupts i ON i.waker = s.waker
LEFT JOIN _threads t ON t.timeline = s.timeline AND t.tid = s.waker;
