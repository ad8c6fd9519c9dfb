-- `-report platform-power-analysis`. VTune's own columns for it are not documented.
CREATE VIEW _vtune_power AS
SELECT timeline, "Metric", "Scope", "Name", "Value", "Unit"
FROM (
    SELECT timeline, 1 AS place, 'Energy' AS "Metric", scope AS "Scope", domain AS "Name", joules * 1000 AS "Value", 'mJ' AS "Unit" FROM energy
    UNION ALL
    SELECT timeline, 2, 'C-State Residency', scope, state, total_ns / 1e9, 's' FROM idle_residency
    UNION ALL
    SELECT timeline, 3, 'P-State Residency', scope, mhz || ' MHz', total_ns / 1e9, 's' FROM frequency_residency
    UNION ALL
    SELECT timeline, 4, 'Wake-ups', scope, cause, count, '' FROM wakeups
    UNION ALL
    SELECT timeline, 5, 'Wakelock', 'system', name, total_ns / 1e9, 's' FROM wakelocks
)
ORDER BY timeline, place, "Scope", "Value" DESC, "Name";
