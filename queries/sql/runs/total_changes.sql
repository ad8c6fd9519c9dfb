-- The `changes` in each function's time with its callees.
CREATE MATERIALIZED VIEW total_changes AS
SELECT * FROM changes WHERE kind = 'total' ORDER BY verdict = 'same', abs(change) DESC, before, name;
