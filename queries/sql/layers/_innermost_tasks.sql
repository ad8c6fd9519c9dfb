-- The pieces, kept for the several joins that give samples their task.
CREATE MATERIALIZED VIEW _innermost_tasks AS
SELECT * FROM _task_pieces;
