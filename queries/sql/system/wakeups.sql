-- How often each CPU left idle. From a trace, the cause is an `interrupt`, a `timer` or a `task`; timer ticks and wakeups from other
-- CPUs are `unknown` unless `irq_vectors` events were recorded. From SoC Watch, it is as that names it.
CREATE MATERIALIZED VIEW wakeups AS
WITH traced AS (
    SELECT w.timeline, w.scope, w.cause, count(*) AS count, 1e9 * count(*) / max(r.ns) AS per_s
    FROM _wakeups w
    JOIN (SELECT timeline, nullif(span_length(power), 0) AS ns FROM _recorded) r ON r.timeline = w.timeline
    GROUP BY w.timeline, w.scope, w.cause
)
SELECT *, 100.0 * count / nullif(sum(count) OVER (PARTITION BY timeline, scope), 0) AS percent
FROM (
    SELECT * FROM traced
    UNION ALL
    SELECT m.timeline, m.scope, m.label, CAST(round(sum(m.value)) AS BIGINT), 1e9 * sum(m.value) / nullif(span_length(span_set(m.ts, m.dur)), 0)
    FROM _measures m
    LEFT ANTI JOIN traced t ON t.timeline = m.timeline AND t.scope = m.scope
    WHERE m.measure = 'wakeups'
    GROUP BY m.timeline, m.scope, m.label
)
ORDER BY timeline, length(scope), scope, count DESC, cause;
