-- Twenty equal parts of the time in which the kernel was traced, for the views over time.
CREATE MATERIALIZED VIEW _bins AS
WITH extents AS (
    SELECT timeline, min(ts) AS first_ts, max(ts + dur) AS last_ts, (max(ts + dur) - min(ts)) / 20 + 1 AS width
    FROM filtered.coverage
    WHERE kind NOT IN ('samples', 'gpu', 'media')
    GROUP BY timeline
)
SELECT timeline, ts, dur, ts - origin AS start_ns,
    span_length(span_intersect(span(ts, dur), span_union(span_union(scheduler, block), span_union(interrupts, power)))) AS covered_ns
FROM (
    SELECT timeline, first_ts + bin * width AS ts, least(width, last_ts - first_ts - bin * width) AS dur
    FROM (SELECT *, unnest(range(20)) AS bin FROM extents)
)
JOIN _recorded USING (timeline)
WHERE dur > 0;
