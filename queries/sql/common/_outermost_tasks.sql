-- The tasks and frames that make phases: the user's own annotations or, on a timeline with none, operators.
CREATE VIEW _outermost_tasks AS
SELECT timeline, name, ts, dur
FROM (
    SELECT t.timeline, t.tid, t.name, t.ts, t.dur, is_outermost(t.ts, t.dur) OVER (PARTITION BY t.timeline, t.tid) AS is_outer
    FROM _annotated a
    RIGHT JOIN filtered.tasks t ON t.timeline = a.timeline
    WHERE t.role = 'annotation' OR (t.role = 'operator' AND a.timeline IS NULL)
)
WHERE is_outer OR tid IS NULL;
