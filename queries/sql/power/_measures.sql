-- The readings that the power views use, each with the time that it covers, clipped to the time filter.
-- Watts read at instants are joined by straight lines. `window_ns` is the shortest time that a reading can speak for.
-- Where two sources have the same measure, as a summary and a timed report do, the one with the shorter readings counts.
CREATE MATERIALIZED VIEW _measures AS
WITH levels AS (
    SELECT timeline, source, name, scope, unit, measure, label, averaged_ns, ts, dur, value FROM chosen.counters
    WHERE measure IS NOT NULL AND kind = 'level' AND dur IS NOT NULL
    UNION ALL
    SELECT timeline, source, name, scope, unit, measure, label, averaged_ns, ts,
        CASE measure WHEN 'power' THEN lead(ts) OVER series - ts ELSE 0 END,
        CASE measure WHEN 'power' THEN (value + lead(value) OVER series) / 2 ELSE value END
    FROM chosen.counters
    WHERE measure IS NOT NULL AND kind = 'level' AND dur IS NULL
    WINDOW series AS (PARTITION BY source, name, scope, pid, tid ORDER BY ts)
),
readings AS (
    SELECT l.timeline, l.source, l.name, coalesce(l.scope, '') AS scope, l.unit, l.measure, coalesce(l.label, '') AS label, l.averaged_ns,
        greatest(l.ts, t.ts) AS ts, overlap_ns(l.ts, l.dur, t.ts, t.dur) AS dur, l.dur AS whole_ns, l.value, true AS is_level
    FROM levels l
    JOIN filtered.timelines t ON t.timeline = l.timeline
    WHERE l.ts + l.dur >= t.ts AND l.ts - t.ts <= t.dur
    UNION ALL
    SELECT timeline, source, name, coalesce(scope, ''), unit, measure, coalesce(label, ''), averaged_ns, ts, dur, whole_ns, amount, false
    FROM _counter_steps
    WHERE measure IS NOT NULL
),
series AS (
    SELECT timeline, source, measure, label, scope, name, avg(whole_ns) AS grain, span_set(ts, dur) AS spans
    FROM readings
    GROUP BY timeline, source, measure, label, scope, name
),
taken AS (
    SELECT source, measure, label, scope, name, piece['ts'] AS ts, piece['dur'] AS dur
    FROM (
        SELECT own.source, own.measure, own.label, own.scope, own.name, unnest(finer.spans) AS piece
        FROM series own
        JOIN series finer ON finer.timeline = own.timeline AND finer.measure = own.measure AND finer.label = own.label AND finer.scope = own.scope
        WHERE finer.source <> own.source AND (finer.name = own.name OR own.scope <> '')
            AND (finer.grain < own.grain OR finer.grain = own.grain AND finer.source < own.source)
    )
)
SELECT r.timeline, r.name, r.scope, r.unit, r.measure, r.label, r.averaged_ns, r.ts, r.dur, r.value, r.is_level,
    greatest(r.whole_ns, r.averaged_ns) AS window_ns
FROM (SELECT *, ts + dur / 2 AS middle FROM readings) r
LEFT ANTI JOIN taken t ON t.source = r.source AND t.measure = r.measure AND t.label = r.label AND t.scope = r.scope AND t.name = r.name
    AND t.ts <= r.middle AND r.middle < t.ts + t.dur;
