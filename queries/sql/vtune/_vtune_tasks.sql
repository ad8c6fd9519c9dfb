-- `-report hotspots -group-by task`.
CREATE VIEW _vtune_tasks AS
SELECT t.timeline, t.name AS "Task Type", coalesce(s.dur, 0) AS "CPU Time", t.total_ns AS "Task Time", t.count AS "Task Count", t.mean_ns AS "Average Task Time"
FROM task_totals t
LEFT JOIN (
    SELECT s.timeline, i.task, sum(s.dur) AS dur
    FROM _shown_samples s
    JOIN _innermost_tasks i ON i.timeline = s.timeline AND i.tid = s.tid AND i.ts <= s.ts AND s.ts < i.ts + i.dur
    GROUP BY s.timeline, i.task
) s ON s.timeline = t.timeline AND s.task = t.name
ORDER BY t.timeline, "CPU Time" DESC, t.total_ns DESC, t.name;
