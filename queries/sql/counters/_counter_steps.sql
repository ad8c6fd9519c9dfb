-- What each counter that adds up gained, and in which time. A running total that falls was reset, and gains nothing then.
CREATE VIEW _counter_steps AS
WITH steps AS (
    SELECT timeline, source, name, scope, unit, pid, tid, measure, label, averaged_ns, before_ts AS ts, ts - before_ts AS dur,
        CASE kind WHEN 'delta' THEN value ELSE greatest(value - before, 0) END AS amount, kind = 'cumulative' AND value < before AS is_reset
    FROM (
        SELECT *, lag(value) OVER series AS before, coalesce(lag(ts) OVER series, ts) AS before_ts
        FROM chosen.counters
        WHERE kind = 'cumulative' OR kind = 'delta' AND dur IS NULL
        WINDOW series AS (PARTITION BY measure, source, name, scope, pid, tid ORDER BY ts)
    )
    UNION ALL
    SELECT timeline, source, name, scope, unit, pid, tid, measure, label, averaged_ns, ts, dur, value, false
    FROM chosen.counters
    WHERE kind = 'delta' AND dur IS NOT NULL
)
SELECT s.* EXCEPT (ts, dur, amount), greatest(s.ts, t.ts) AS ts, overlap_ns(s.ts, s.dur, t.ts, t.dur) AS dur, s.dur AS whole_ns,
    s.amount * CASE WHEN s.dur = 0 THEN 1 ELSE 1.0 * overlap_ns(s.ts, s.dur, t.ts, t.dur) / s.dur END AS amount
FROM filtered.timelines t
JOIN steps s ON t.timeline = s.timeline
WHERE s.ts + s.dur >= t.ts AND s.ts - t.ts <= t.dur;
