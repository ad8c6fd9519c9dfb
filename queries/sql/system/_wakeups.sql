-- Each end of an idle spell, with its cause and how long the CPU then stayed awake.
-- The cause is the first handler that runs in the spell or within 50 µs of its end: some idle drivers take the
-- interrupt before they report the exit, and some after. With none, a thread that starts in that time is the cause.
CREATE MATERIALIZED VIEW _wakeups AS
WITH exits AS (
    SELECT *, least(awake_ns, 50000) AS grace_ns
    FROM (
        SELECT timeline, scope, TRY_CAST(substr(scope, 4) AS BIGINT) AS cpu, ts, dur, clipped,
            lead(ts) OVER (PARTITION BY timeline, scope ORDER BY ts) - ts - dur AS awake_ns
        FROM covered.power_states
        WHERE kind = 'idle'
    )
    WHERE NOT clipped OR awake_ns IS NOT NULL
),
candidates AS (
    SELECT timeline, cpu, ts, name AS handler, CASE
        WHEN name LIKE '%timer%' OR (kind = 'soft' AND name IN ('TIMER', 'HRTIMER', 'SCHED', 'RCU')) THEN 'timer'
        WHEN name IN ('reschedule', 'call_function', 'call_function_single', 'IPI') THEN 'task'
        ELSE 'interrupt'
    END AS cause
    FROM once.interrupts
    UNION ALL
    SELECT timeline, cpu, ts, '[a thread]', 'task' FROM once.thread_states WHERE state = 'running'
)
SELECT timeline, scope, awake_ns, coalesce(cause, 'unknown') AS cause, coalesce(handler, '[not recorded]') AS handler
FROM (
    SELECT e.timeline, e.scope, e.awake_ns, c.cause, c.handler, row_number() OVER (PARTITION BY e.timeline, e.cpu, e.ts ORDER BY c.ts, c.handler DESC) AS place
    FROM exits e
    LEFT JOIN candidates c ON c.timeline = e.timeline AND c.cpu = e.cpu AND e.ts <= c.ts AND c.ts <= e.ts + e.dur + e.grace_ns
)
WHERE place = 1;
