-- The time that the whole system was suspended, and its share of the recorded time. Only the boot clock counts that time.
CREATE MATERIALIZED VIEW suspends AS
SELECT s.timeline, cardinality(span_bridge(s.spans, 1000000)) AS suspends, span_length(s.spans) AS total_ns,
    100.0 * span_length(s.spans) / nullif(span_length(r.power), 0) AS percent
FROM (SELECT timeline, span_set(ts, dur) AS spans FROM covered.power_states WHERE kind = 'suspend' GROUP BY timeline) s
JOIN _recorded r ON r.timeline = s.timeline
ORDER BY s.timeline;
