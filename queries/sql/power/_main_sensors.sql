-- The sensor with the most energy.
CREATE MATERIALIZED VIEW _main_sensors AS
SELECT timeline, domain, coalesce(scope, '') AS scope, name, joules, mean_watts, elapsed_ns
FROM (SELECT *, row_number() OVER (PARTITION BY timeline ORDER BY joules DESC, domain, scope, name) AS place FROM energy)
WHERE place = 1;
