-- The time in each idle state. `percent` is of the recorded time. `basis` is `hardware` for the states reached and `os`
-- for those asked for: never add the two.
CREATE MATERIALIZED VIEW idle_residency AS
SELECT * FROM (
    SELECT p.timeline, p.scope, p.state, sum(p.dur) AS total_ns, 100.0 * sum(p.dur) / max(r.ns) AS percent, count(*) AS entries,
        sum(p.dur) / count(*) AS mean_ns, 'os' AS basis
    FROM covered.power_states p
    JOIN (SELECT timeline, nullif(span_length(power), 0) AS ns FROM _recorded) r ON r.timeline = p.timeline
    WHERE p.kind = 'idle'
    GROUP BY p.timeline, p.scope, p.state
    UNION ALL
    SELECT timeline, scope, label, total_ns, percent, NULL, NULL, CASE measure WHEN 'idle' THEN 'hardware' ELSE 'os' END
    FROM _residencies
    WHERE measure <> 'frequency'
)
ORDER BY timeline, basis, scope LIKE 'cpu%', length(scope), scope, length(state), state;
