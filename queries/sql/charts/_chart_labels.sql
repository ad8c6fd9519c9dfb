-- What the bands are coloured by, from the start of the axis. Pieces of one label that begin in one bin and end in one
-- become one row, so that memory does not grow with the trace; `density` keeps their time.
CREATE MATERIALIZED VIEW _chart_labels AS
WITH parts AS (
    SELECT timeline, 1 AS place, 'Phases' AS band, name AS label, ts, dur FROM _outermost_tasks
    UNION ALL
    SELECT timeline, 2, 'Frames: ' || domain, class, ts, dur FROM _frames
    UNION ALL
    SELECT timeline, 3, 'GPU ' || device || ' is bound by', cause, ts, dur FROM gpu_states
    UNION ALL
    SELECT s.timeline, 4, 'I/O or compute', state, ts, dur FROM _io_states s
    JOIN (SELECT DISTINCT timeline FROM _io_states WHERE state <> 'compute') io ON io.timeline = s.timeline
    UNION ALL
    SELECT timeline, 5, 'Sleep', CASE kind WHEN 'suspend' THEN 'suspended' ELSE state END, ts, dur FROM filtered.power_states WHERE kind IN ('suspend', 'wakelock')
)
SELECT timeline, place, band, CASE place WHEN 1 THEN phase_name(label) ELSE label END AS label,
    min(ts) AS ts, max(ts + dur) - min(ts) AS dur, sum(CAST(dur AS DOUBLE)) / (max(ts + dur) - min(ts)) AS density
FROM (
    SELECT p.timeline, place, band, label, p.ts - a.ts AS ts, p.dur, (p.ts - a.ts) / a.width AS first_bin, (p.ts - a.ts + p.dur - 1) / a.width AS last_bin
    FROM _chart_axes a
    JOIN parts p ON p.timeline = a.timeline
    WHERE p.dur > 0
)
GROUP BY timeline, place, band, label, first_bin, last_bin;
