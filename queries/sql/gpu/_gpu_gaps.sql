-- The stretches of a device's window in which it was idle, and whether the CPU was being sampled in that recording.
CREATE MATERIALIZED VIEW _gpu_gaps AS
SELECT timeline, device, piece['ts'] AS ts, piece['dur'] AS dur, idle_ns, is_sampled
FROM (
    SELECT timeline, device, unnest(idle) AS piece, span_length(idle) AS idle_ns, span_length(span_intersect(idle, samples)) > 0 AS is_sampled
    FROM (SELECT timeline, device, span_set(ts, dur) AS idle FROM gpu_states WHERE in_window AND NOT is_busy GROUP BY timeline, device)
    JOIN _recorded USING (timeline)
);
