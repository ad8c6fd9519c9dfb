-- The verdict in words, with the busiest device and what to try.
CREATE MATERIALIZED VIEW _io_findings AS
WITH phases AS (
    SELECT timeline, string_agg(
        short_name(name) || CASE bound WHEN 'io' THEN ' is I/O-bound' WHEN 'compute' THEN ' is compute-bound' ELSE ' is mixed' END,
        ', ' ORDER BY place) AS words
    FROM (SELECT *, row_number() OVER (PARTITION BY timeline ORDER BY io_ns + compute_ns + overlap_ns DESC, name) AS place FROM io_phases)
    WHERE place <= 5
    GROUP BY timeline
    HAVING min(bound) <> max(bound)
),
busiest AS (
    SELECT *, row_number() OVER (PARTITION BY timeline ORDER BY busy_ns DESC, device) AS place FROM io_devices
)
SELECT d.timeline,
    [
        coalesce(
            n.names || CASE v.bound WHEN 'io' THEN ' is I/O-bound' WHEN 'compute' THEN ' is compute-bound' ELSE ' is held back by both I/O and compute' END
                || ': it has ' || duration_text(v.io_ns) || ' of I/O alone, ' || duration_text(v.compute_ns) || ' of compute alone and '
                || duration_text(v.overlap_ns) || ' of both.'
                || coalesce(' With perfect overlap it would run ' || number_text(nullif(round(v.max_speedup, 2), 1)) || ' times as fast.', ''),
            'There is no verdict on I/O against compute: nothing shows when the workload was on a CPU.'),
        'By phase: ' || p.words || '.',
        'Device ' || d.device || CASE WHEN d.percent >= 80 THEN ' is saturated: it is' ELSE ' has the most load: it is' END
            || ' busy for ' || percent_text(d.percent) || ' of the trace, at a mean queue depth of ' || number_text(round(d.mean_depth, 1))
            || ' and a median latency of ' || duration_text(d.p50_ns) || '.'
    ] AS findings,
    [
        CASE WHEN v.bound IS NULL THEN 'Record sched_switch with the block events, or import CPU samples of the same run.' END,
        CASE WHEN v.max_speedup >= 1.2 AND v.bound <> 'compute' THEN 'Overlap the two: read ahead, write in the background, or use asynchronous I/O.' END,
        CASE WHEN v.bound = 'io' THEN CASE
            WHEN d.read_bytes + d.write_bytes < 32768 * d.requests THEN 'The requests are small, ' || bytes_text((d.read_bytes + d.write_bytes) / d.requests) || ' on average: ask for fewer, larger ones.'
            WHEN d.mean_depth < 2 THEN 'The device mostly has one request at a time: if it can take more, keep more in flight.'
            ELSE 'Move less data, or spread it over more or faster devices.'
        END END,
        CASE WHEN v.bound = 'compute' THEN 'A faster disk would gain little; `report hotspots` shows where the CPU time goes.' END
    ] AS advice
FROM busiest d
LEFT JOIN io_verdict v ON v.timeline = d.timeline
LEFT JOIN _workload_names n ON n.timeline = d.timeline
LEFT JOIN phases p ON p.timeline = d.timeline
WHERE d.place = 1;
