-- Twenty equal parts of a timeline, for the views over time that need no kernel trace.
CREATE MATERIALIZED VIEW _run_bins AS
SELECT timeline, ts, dur, ts - origin AS start_ns
FROM (
    SELECT timeline, first_ts + bin * width AS ts, least(width, length - bin * width) AS dur
    FROM (SELECT timeline, ts AS first_ts, dur + 1 AS length, dur / 20 + 1 AS width, unnest(range(20)) AS bin FROM filtered.timelines)
)
JOIN _recorded USING (timeline)
WHERE dur > 0;
