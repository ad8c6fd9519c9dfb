-- The coloured bands: for each bin, the label with the most time in it. A slow frame wins its bins, however short it is.
CREATE MATERIALIZED VIEW _chart_bands AS
WITH parts AS (
    SELECT p.timeline, 1 AS place, 'Phases' AS band, coalesce(n.name, '[others]') AS label, ts, dur
    FROM _phases p
    LEFT JOIN (SELECT timeline, name FROM _phases GROUP BY timeline, name ORDER BY sum(dur) DESC, timeline, name LIMIT 1000) n
        ON n.timeline = p.timeline AND n.name = p.name
    UNION ALL
    SELECT timeline, 2, 'Frames: ' || domain, class, ts, dur FROM _frames
    UNION ALL
    SELECT timeline, 3, 'GPU ' || device || ' is bound by', cause, ts, dur FROM gpu_states
    UNION ALL
    SELECT s.timeline, 4, 'I/O or compute', state, ts, dur FROM _io_states s
    JOIN (SELECT DISTINCT timeline FROM _io_states WHERE state <> 'compute') io ON io.timeline = s.timeline
    UNION ALL
    SELECT timeline, 5, 'Sleep', CASE kind WHEN 'suspend' THEN 'suspended' ELSE state END, ts, dur FROM filtered.power_states WHERE kind IN ('suspend', 'wakelock')
),
bins AS (
    SELECT p.timeline, place, band, label, a.dur / a.width AS last_bin, unnest(step_bins(p.ts - a.ts, p.dur, 1.0, a.width)) AS b
    FROM _chart_axes a
    JOIN parts p ON p.timeline = a.timeline
    GROUP BY p.timeline, place, band, label, a.dur, a.width
)
SELECT timeline, band, bin, label
FROM (
    SELECT *, dense_rank() OVER (PARTITION BY timeline, place ORDER BY band_bins DESC, band) AS rank
    FROM (
        SELECT timeline, place, band, b['bin'] AS bin, count(*) OVER (PARTITION BY timeline, place, band) AS band_bins,
            first_value(label ORDER BY place = 2 AND label = 'slow' DESC, b['covered'] DESC, label) AS label
        FROM bins
        WHERE b['bin'] BETWEEN 0 AND last_bin
        GROUP BY timeline, place, band, b['bin']
    )
)
WHERE rank <= CASE place WHEN 2 THEN 3 ELSE 8 END
ORDER BY timeline, place, band, bin;
