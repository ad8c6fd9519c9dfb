-- Twenty equal parts of the time in which there are GPU tasks, GPU counters or media tasks.
CREATE MATERIALIZED VIEW _gpu_bins AS
WITH extents AS (
    SELECT timeline, min(ts) AS first_ts, max(ts + dur) AS last_ts, (max(ts + dur) - min(ts) - 1) / 20 + 1 AS width
    FROM (
        SELECT timeline, ts, dur FROM filtered.gpu_tasks
        UNION ALL SELECT timeline, ts, dur FROM _gpu_readings
        UNION ALL SELECT timeline, ts, dur FROM filtered.coverage WHERE kind = 'media'
    )
    GROUP BY timeline
)
SELECT timeline, ts, dur, ts - origin AS start_ns
FROM (
    SELECT timeline, first_ts + bin * width AS ts, least(width, last_ts - first_ts - bin * width) AS dur
    FROM (SELECT *, unnest(range(20)) AS bin FROM extents)
)
JOIN _recorded USING (timeline)
WHERE dur > 0;
