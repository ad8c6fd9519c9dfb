-- The GPU's counters. A reading with no length holds until the next, or the end of its timeline.
CREATE MATERIALIZED VIEW _gpu_readings AS
SELECT c.timeline, c.scope, c.name, c.pid, c.unit, c.value, c.ts,
    coalesce(c.dur, coalesce(lead(c.ts) OVER (PARTITION BY c.timeline, c.scope, c.name, c.pid ORDER BY c.ts), t.ts + t.dur) - c.ts) AS dur
FROM filtered.counters c
JOIN filtered.timelines t ON t.timeline = c.timeline
WHERE c.scope LIKE 'gpu%';
