-- How often each CPU left idle for an `interrupt`, a `timer` or a `task`. Timer ticks and wakeups from other CPUs are
-- `unknown` unless `irq_vectors` events were recorded.
CREATE MATERIALIZED VIEW wakeups AS
SELECT w.timeline, w.scope, w.cause, count(*) AS count, 1e9 * count(*) / max(r.ns) AS per_s,
    100.0 * count(*) / sum(count(*)) OVER (PARTITION BY w.timeline, w.scope) AS percent
FROM _wakeups w
JOIN (SELECT timeline, nullif(span_length(power), 0) AS ns FROM _recorded) r ON r.timeline = w.timeline
GROUP BY w.timeline, w.scope, w.cause
ORDER BY w.timeline, length(w.scope), w.scope, count DESC, w.cause;
