-- Whether the workload is held back by I/O or by compute. `io_ns` is the time with a request in flight and no thread
-- running, and `percent` its share of the time that is not idle. `max_speedup` is what perfect overlap would give.
-- `io_wait_ns` is the time that its threads waited for a disk, summed over them.
CREATE MATERIALIZED VIEW io_verdict AS
WITH extents AS (
    SELECT timeline, min(ts) AS first_ts, max(ts + dur) AS last_ts FROM _io_states GROUP BY timeline
),
waits AS (
    SELECT timeline, sum(dur) AS io_wait_ns FROM _io_waits JOIN _workload USING (timeline, tid) GROUP BY timeline
)
SELECT v.timeline, v.bound, v.io_ns, v.compute_ns, v.overlap_ns, v.max_speedup, v.percent,
    span_length(span_intersect(span(e.first_ts, e.last_ts - e.first_ts), span_intersect(r.block, span_union(r.scheduler, r.samples))))
        - v.active_ns AS idle_ns,
    CASE WHEN span_length(r.scheduler) > 0 THEN coalesce(w.io_wait_ns, 0) END AS io_wait_ns
FROM _io_verdicts v
JOIN extents e ON e.timeline = v.timeline
JOIN _recorded r ON r.timeline = v.timeline
LEFT JOIN waits w ON w.timeline = v.timeline
WHERE v.name IS NULL AND v.pid IS NULL
ORDER BY v.timeline;
