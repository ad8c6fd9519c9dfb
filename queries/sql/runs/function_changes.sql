-- The `changes` in each function's own time.
CREATE MATERIALIZED VIEW function_changes AS
SELECT * FROM changes WHERE kind = 'function' ORDER BY verdict = 'same', abs(change) DESC, name;
