-- In twenty parts of the run: the calls or packets of each stage, and the share of the time in which some thread was in it.
CREATE MATERIALIZED VIEW media_over_time AS
SELECT b.timeline, s.stage, b.ts, b.dur, b.start_ns,
    greatest(count(*) FILTER (WHERE t.is_call AND t.ts >= b.ts), count(*) FILTER (WHERE t.is_packet AND t.ts >= b.ts)) AS calls,
    100.0 * span_length(span_set(greatest(t.ts, b.ts), overlap_ns(t.ts, t.dur, b.ts, b.dur))) / b.dur AS percent
FROM _run_bins b
JOIN media_stages s ON s.timeline = b.timeline
LEFT JOIN _media_tasks t ON t.timeline = b.timeline AND t.stage = s.stage AND t.ts < b.ts + b.dur AND b.ts < t.ts + t.dur
GROUP BY b.timeline, s.stage, b.ts, b.dur, b.start_ns
ORDER BY b.timeline, s.stage, b.ts;
