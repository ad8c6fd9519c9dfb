-- The mean power in each frame, and in each run of a phase. It is null for a run that is shorter than the sensor's readings.
-- Of a sensor that averages, only readings whose whole window lies in the run count.
CREATE MATERIALIZED VIEW _energy_runs AS
WITH runs AS (
    SELECT timeline, name, ts, dur, true AS is_frame FROM filtered.tasks WHERE tid IS NULL
    UNION ALL
    SELECT p.timeline, p.name, p.ts, p.dur, false
    FROM _phases p
    LEFT ANTI JOIN (SELECT DISTINCT timeline, phase_name(name) AS name FROM filtered.tasks WHERE tid IS NULL) f
        ON f.timeline = p.timeline AND f.name = p.name
)
SELECT timeline, run AS name, ts, dur, is_frame, domain, scope, sensor,
    sum(watts * shared_ns) FILTER (WHERE counts) / nullif(sum(shared_ns) FILTER (WHERE counts), 0) AS mean_watts,
    -- The part of the run in which the sensor was read.
    least(sum(shared_ns), dur) AS read_ns
FROM (
    SELECT r.timeline, r.name AS run, r.ts, r.dur, r.is_frame, p.domain, p.scope, p.name AS sensor, p.watts,
        overlap_ns(r.ts, r.dur, p.ts, p.dur) AS shared_ns,
        p.window_ns <= r.dur AND (p.averaged_ns = 0 OR p.ts - p.averaged_ns >= r.ts AND p.ts + p.dur <= r.ts + r.dur) AS counts
    FROM runs r
    JOIN _power_pieces p ON p.timeline = r.timeline AND p.ts < r.ts + r.dur AND r.ts < p.ts + p.dur
)
GROUP BY timeline, run, ts, dur, is_frame, domain, scope, sensor;
