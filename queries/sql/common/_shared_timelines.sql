-- The timelines with several sources. Where there is none, the planner drops all that is joined to this.
CREATE MATERIALIZED VIEW _shared_timelines AS
SELECT timeline FROM sources GROUP BY timeline HAVING count(*) > 1;
