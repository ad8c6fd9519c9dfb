-- The rule for a verdict, applied to the workload, to each phase and to each process that asked for I/O.
CREATE MATERIALIZED VIEW _io_verdicts AS
WITH processes AS (
    SELECT q.timeline, q.leader, span_intersect(q.spans, seen) AS in_flight, span_intersect(r.spans, seen) AS running
    FROM (
        SELECT timeline, leader, span_set(ts, dur) AS spans FROM filtered.io_requests JOIN _threads USING (timeline, tid) GROUP BY timeline, leader
    ) q
    LEFT JOIN (
        SELECT timeline, leader, span_merge(spans) AS spans FROM _running JOIN _threads USING (timeline, tid) GROUP BY timeline, leader
    ) r ON r.timeline = q.timeline AND r.leader = q.leader
    JOIN (SELECT timeline, span_intersect(block, span_union(scheduler, samples)) AS seen FROM _recorded) s ON s.timeline = q.timeline
),
times AS (
    SELECT timeline, CAST(NULL AS VARCHAR) AS name, CAST(NULL AS BIGINT) AS pid, state, sum(dur) AS ns FROM _io_states GROUP BY timeline, state
    UNION ALL
    SELECT s.timeline, p.name, NULL, s.state, sum(overlap_ns(p.ts, p.dur, s.ts, s.dur))
    FROM _phases p
    JOIN _io_states s ON s.timeline = p.timeline AND p.ts < s.ts + s.dur AND s.ts < p.ts + p.dur
    GROUP BY s.timeline, p.name, s.state
    UNION ALL
    SELECT timeline, NULL, leader, unnest(['io', 'compute', 'overlap']), unnest([in_flight_ns - both_ns, running_ns - both_ns, both_ns])
    FROM (
        SELECT timeline, leader, span_length(in_flight) AS in_flight_ns, span_length(running) AS running_ns,
            span_length(span_intersect(in_flight, running)) AS both_ns
        FROM processes
    )
),
sums AS (
    SELECT timeline, name, pid, sum(ns) AS active_ns, sum(CASE state WHEN 'io' THEN ns ELSE 0 END) AS io_ns,
        sum(CASE state WHEN 'compute' THEN ns ELSE 0 END) AS compute_ns, sum(CASE state WHEN 'overlap' THEN ns ELSE 0 END) AS overlap_ns
    FROM times
    GROUP BY timeline, name, pid
    HAVING sum(ns) > 0
)
SELECT timeline, name, pid,
    CASE
        WHEN 100.0 * io_ns / active_ns >= io_bound_percent THEN 'io'
        WHEN 100.0 * compute_ns / active_ns >= io_bound_percent THEN 'compute'
        ELSE 'mixed'
    END AS bound,
    io_ns, compute_ns, overlap_ns, 1.0 * active_ns / (greatest(io_ns, compute_ns) + overlap_ns) AS max_speedup,
    100.0 * io_ns / active_ns AS percent, active_ns
FROM sums
CROSS JOIN settings;
