-- The `changes` in the time of each GPU kernel or copy.
CREATE MATERIALIZED VIEW kernel_changes AS
SELECT * FROM changes WHERE kind = 'kernel' ORDER BY verdict = 'same', abs(change) DESC, name;
