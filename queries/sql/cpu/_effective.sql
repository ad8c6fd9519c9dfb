-- For each timeline, how long each number of the workload's threads did useful work at once.
-- Spin and overhead count as idle. The elapsed time runs from its first work to its last.
CREATE MATERIALIZED VIEW _effective AS
WITH threads_at_work AS (
    SELECT r.timeline, span_intersect(r.spans, a.watched) AS running, span_except(span_intersect(r.spans, a.watched), lost.spans) AS effective
    FROM _running r
    JOIN _workload USING (timeline, tid)
    JOIN _activity a ON a.timeline = r.timeline
    LEFT JOIN (
        SELECT timeline, tid, span_bridge(span_set(ts - dur, dur), max(dur) / 2) AS spans FROM _runtime_samples GROUP BY timeline, tid
    ) lost ON lost.timeline = r.timeline AND lost.tid = r.tid
),
cpu_counts AS (
    SELECT timeline, CAST(max(value) AS BIGINT) AS cpus FROM metrics WHERE section = 'platform' AND name = 'cpus' GROUP BY timeline
)
SELECT t.timeline, c.cpus, t.cpu_time_ns, t.effective_ns, t.depths,
    span_length(span_intersect(span_bridge(a.running, 9223372036854775807), a.watched)) AS elapsed_ns
FROM (
    SELECT timeline, sum(span_length(running)) AS cpu_time_ns, sum(span_length(effective)) AS effective_ns, span_depths(effective) AS depths
    FROM threads_at_work
    GROUP BY timeline
) t
JOIN _activity a ON a.timeline = t.timeline
LEFT JOIN cpu_counts c ON c.timeline = t.timeline;
