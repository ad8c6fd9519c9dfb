-- The timelines with annotations. Materialized, so that the planner knows it for the small side of a join.
CREATE MATERIALIZED VIEW _annotated AS
SELECT DISTINCT timeline FROM chosen.tasks WHERE role = 'annotation';
