-- The energy in each frame; null if the frame is too short for the sensor.
CREATE MATERIALIZED VIEW frame_energy AS
SELECT e.timeline, e.name, e.domain, nullif(e.scope, '') AS scope, e.sensor, e.ts, e.dur, e.ts - r.origin AS start_ns, e.mean_watts,
    e.mean_watts * e.read_ns / 1e9 AS joules
FROM _energy_runs e
JOIN _recorded r ON r.timeline = e.timeline
WHERE e.is_frame
ORDER BY e.timeline, joules DESC NULLS LAST, e.ts, e.domain, scope, e.sensor, e.name, e.dur;
