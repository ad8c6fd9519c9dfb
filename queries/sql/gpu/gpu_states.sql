-- Each instant that a device was recorded, with its one cause: the first of `compute`, `communication`, `transfer`,
-- `launch`, `cpu_work`, `io`, `sleep` and `unrecorded` that applies. `in_window` is from its first task to its last.
CREATE MATERIALIZED VIEW gpu_states AS
WITH gaps AS (
    SELECT d.timeline, d.device, d.first_ts, d.last_ts, CASE WHEN d.stands_in THEN r.media ELSE r.gpu END AS recorded, d.kernels, d.collectives, d.busy, a.in_flight, a.watched,
        span_bridge(d.busy, launch_gap_ns) AS bridged,
        -- Operators stand in only where neither scheduler events nor samples were recorded.
        span_union(a.running, span_except(h.spans, a.watched)) AS on_cpu
    FROM _devices d
    CROSS JOIN settings
    JOIN _recorded r ON r.timeline = d.timeline
    JOIN _activity a ON a.timeline = d.timeline
    LEFT JOIN _host_work h ON h.timeline = d.timeline
),
-- Each of these holds the one before.
growing AS (
    SELECT *, span_union(kernels, collectives) AS with_collectives, span_union(bridged, on_cpu) AS with_cpu,
        span_union(span_union(bridged, on_cpu), in_flight) AS with_io
    FROM gaps
),
causes AS (
    SELECT timeline, device, first_ts, last_ts, recorded,
        unnest(['compute', 'communication', 'transfer', 'launch', 'cpu_work', 'io', 'sleep', 'unrecorded']) AS cause,
        unnest([
            kernels,
            span_except(collectives, kernels),
            span_except(busy, with_collectives),
            span_except(bridged, busy),
            span_except(on_cpu, bridged),
            span_except(in_flight, with_cpu),
            span_except(watched, with_io),
            span_except(span_except(recorded, watched), with_io)
        ]) AS spans
    FROM growing
)
SELECT timeline, device, cause, is_busy, piece['ts'] AS ts, piece['dur'] AS dur,
    piece['ts'] >= first_ts AND piece['ts'] < last_ts AS in_window
FROM (
    SELECT timeline, device, first_ts, last_ts, cause, cause IN ('compute', 'communication', 'transfer') AS is_busy,
        unnest(span_intersect(spans, recorded)) AS piece
    FROM causes
);
