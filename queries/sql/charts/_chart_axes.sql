-- The time that each timeline's charts show, cut into bins of `width`. `start_ns` is where it begins for `--time-filter`.
CREATE MATERIALIZED VIEW _chart_axes AS
SELECT t.timeline, t.ts, t.dur, t.ts - whole.ts AS start_ns, t.dur / bins + 1 AS width
FROM filtered.timelines t
JOIN timelines whole ON whole.timeline = t.timeline
CROSS JOIN settings
WHERE t.dur > 0
ORDER BY t.timeline;
