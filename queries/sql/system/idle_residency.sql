-- The time in each idle state. `percent` is of the recorded time.
CREATE MATERIALIZED VIEW idle_residency AS
SELECT p.timeline, p.scope, p.state, sum(p.dur) AS total_ns, 100.0 * sum(p.dur) / max(r.ns) AS percent, count(*) AS entries,
    sum(p.dur) / count(*) AS mean_ns
FROM covered.power_states p
JOIN (SELECT timeline, nullif(span_length(power), 0) AS ns FROM _recorded) r ON r.timeline = p.timeline
WHERE p.kind = 'idle'
GROUP BY p.timeline, p.scope, p.state
ORDER BY p.timeline, length(p.scope), p.scope, p.state;
