-- The frames of each domain: slow below `--slow-frames-threshold` per second, fast above `--fast-frames-threshold`, else good.
-- `frames_per_s` is of the time in frames.
CREATE MATERIALIZED VIEW frame_rates AS
SELECT * EXCEPT (lengths), lengths[(50 * frames + 99) / 100] AS p50_ns, lengths[(99 * frames + 99) / 100] AS p99_ns, lengths[frames] AS max_ns
FROM (
    SELECT timeline, domain, count(*) AS frames, count(*) FILTER (WHERE class = 'slow') AS slow, count(*) FILTER (WHERE class = 'good') AS good,
        count(*) FILTER (WHERE class = 'fast') AS fast, 1e9 * count(*) / nullif(span_length(span_set(ts, dur)), 0) AS frames_per_s,
        sum(dur) / count(*) AS mean_ns, array_sort(array_agg(dur)) AS lengths
    FROM _frames
    GROUP BY timeline, domain
)
ORDER BY timeline, frames DESC, domain;
