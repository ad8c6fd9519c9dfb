-- `-report hotspots -r A -r B`. As in VTune, the difference is the first minus the second.
CREATE VIEW _vtune_difference AS
SELECT *, "Result 1:CPU Time" - "Result 2:CPU Time" AS "Difference:CPU Time"
FROM (
    SELECT /*{samples_by*/ function, module /*}*/, coalesce(sum(cpu_time_ns) FILTER (WHERE cohort = 'before'), 0) AS "Result 1:CPU Time",
        coalesce(sum(cpu_time_ns) FILTER (WHERE cohort = 'after'), 0) AS "Result 2:CPU Time"
    FROM hotspots JOIN _runs USING (timeline)
    GROUP BY /*{samples_by*/ function, module /*}*/
)
ORDER BY abs("Difference:CPU Time") DESC, /*{samples_by*/ function, module /*}*/;
