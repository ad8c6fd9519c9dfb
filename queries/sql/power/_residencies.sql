-- The time in each state or at each frequency, from tools that give percentages. `percent` is of the time that they watched the part.
CREATE MATERIALIZED VIEW _residencies AS
SELECT s.timeline, s.measure, s.scope, s.label, CAST(round(s.total_ns) AS BIGINT) AS total_ns, 100.0 * s.total_ns / nullif(w.watched_ns, 0) AS percent
FROM (
    SELECT timeline, measure, scope, label, sum(value * dur) / 100 AS total_ns
    FROM _measures
    WHERE measure IN ('idle', 'os_idle', 'frequency')
    GROUP BY timeline, measure, scope, label
) s
JOIN (SELECT timeline, measure, scope, span_length(span_set(ts, dur)) AS watched_ns FROM _measures
    WHERE measure IN ('idle', 'os_idle', 'frequency') GROUP BY timeline, measure, scope) w
    ON w.timeline = s.timeline AND w.measure = s.measure AND w.scope = s.scope;
