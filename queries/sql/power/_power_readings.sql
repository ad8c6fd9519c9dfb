-- The readings that the power views use, each with the time that it covers, clipped to the time filter.
-- Watts read at instants are joined by straight lines. There can be millions, so they are never kept.
CREATE VIEW _power_readings AS
WITH levels AS (
    SELECT timeline, source, name, scope, unit, measure, label, averaged_ns, ts, dur, value FROM chosen.counters
    WHERE measure IS NOT NULL AND kind = 'level' AND dur IS NOT NULL
    UNION ALL
    SELECT timeline, source, name, scope, unit, measure, label, averaged_ns, ts,
        CASE measure WHEN 'power' THEN lead(ts) OVER series - ts ELSE 0 END,
        CASE measure WHEN 'power' THEN (value + lead(value) OVER series) / 2 ELSE value END
    FROM chosen.counters
    WHERE measure IS NOT NULL AND kind = 'level' AND dur IS NULL
    WINDOW series AS (PARTITION BY measure, source, name, scope, pid, tid ORDER BY ts)
)
SELECT l.timeline, l.source, l.name, coalesce(l.scope, '') AS scope, l.unit, l.measure, coalesce(l.label, '') AS label, l.averaged_ns,
    greatest(l.ts, t.ts) AS ts, overlap_ns(l.ts, l.dur, t.ts, t.dur) AS dur, l.dur AS whole_ns, l.value, true AS is_level
FROM filtered.timelines t
JOIN levels l ON t.timeline = l.timeline
WHERE l.ts + l.dur >= t.ts AND l.ts - t.ts <= t.dur
UNION ALL
SELECT timeline, source, name, coalesce(scope, ''), unit, measure, coalesce(label, ''), averaged_ns, ts, dur, whole_ns, amount, false
FROM _counter_steps
WHERE measure IS NOT NULL;
