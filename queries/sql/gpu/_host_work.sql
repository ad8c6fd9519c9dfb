-- When an operator or an API call that is not a wait was running.
CREATE MATERIALIZED VIEW _host_work AS
SELECT timeline, span_set(ts, dur) AS spans, bool_or(role = 'operator') AS has_operators
FROM filtered.tasks
WHERE role IN ('operator', 'call')
GROUP BY timeline;
