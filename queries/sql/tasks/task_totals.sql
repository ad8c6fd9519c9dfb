-- The time in each task or frame. `self_ns` leaves out the time in tasks that began inside it on its
-- thread, and `percent` is its share of all self time.
CREATE VIEW task_totals AS
SELECT timeline, /*{tasks_by*/ name /*}*/, count(*) AS count, sum(dur) AS total_ns, sum(self_ns) AS self_ns,
    sum(dur) / count(*) AS mean_ns, max(dur) AS max_ns,
    100.0 * sum(self_ns) / nullif(sum(sum(self_ns)) OVER (PARTITION BY timeline), 0) AS percent
FROM (
    SELECT *, CASE WHEN tid IS NULL THEN dur ELSE span_length(self_spans(ts, dur) OVER (PARTITION BY timeline, tid)) END AS self_ns
    FROM filtered.tasks
)
GROUP BY timeline, /*{tasks_by*/ name /*}*/
ORDER BY timeline, total_ns DESC, /*{tasks_by*/ name /*}*/;
