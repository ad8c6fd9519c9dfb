-- When an operator or an API call that is not a wait was running, and when an operator was.
CREATE MATERIALIZED VIEW _host_work AS
SELECT timeline, span_set(ts, dur) AS spans, span_set(ts, dur) FILTER (WHERE role = 'operator') AS operators
FROM filtered.tasks
WHERE role IN ('operator', 'call')
GROUP BY timeline;
