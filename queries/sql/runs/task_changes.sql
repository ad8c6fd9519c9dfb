-- The `changes` in the time of each task.
CREATE MATERIALIZED VIEW task_changes AS
SELECT * FROM changes WHERE kind = 'task' ORDER BY verdict = 'same', abs(change) DESC, name;
