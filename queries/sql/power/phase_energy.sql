-- The energy in each phase or frame domain: its mean power times its time. Both are null unless runs with nine tenths of
-- that time are long enough for the sensor. All that the sensor sees counts, whoever used it.
CREATE MATERIALIZED VIEW phase_energy AS
SELECT *, joules / runs AS joules_per_run
FROM (
    SELECT timeline, name, domain, nullif(scope, '') AS scope, sensor, runs, total_ns, mean_watts, mean_watts * total_ns / 1e9 AS joules
    FROM (
        SELECT timeline, name, domain, scope, sensor, count(*) AS runs, sum(read_ns) AS total_ns,
            CASE WHEN 10.0 * sum(read_ns) FILTER (WHERE mean_watts IS NOT NULL) >= 9.0 * sum(read_ns)
                THEN sum(mean_watts * read_ns) / sum(read_ns) FILTER (WHERE mean_watts IS NOT NULL) END AS mean_watts
        FROM _energy_runs
        GROUP BY timeline, name, domain, scope, sensor
    )
)
ORDER BY timeline, joules DESC NULLS LAST, total_ns DESC, name, domain, scope, sensor;
