-- The handlers that cost the most sleep: how often each ends an idle spell, and the time until the CPU is idle again.
-- `percent` is the share of all wakeups.
CREATE MATERIALIZED VIEW sleep_costs AS
SELECT w.timeline, w.cause, w.handler, count(*) AS wakeups, 1e9 * count(*) / max(r.ns) AS per_s, sum(w.awake_ns) AS awake_ns,
    100.0 * count(*) / sum(count(*)) OVER (PARTITION BY w.timeline) AS percent
FROM _wakeups w
JOIN (SELECT timeline, nullif(span_length(power), 0) AS ns FROM _recorded) r ON r.timeline = w.timeline
GROUP BY w.timeline, w.cause, w.handler
ORDER BY w.timeline, wakeups DESC, w.handler, w.cause;
