-- When each thread was on a CPU: by scheduler events or, where there are none, by its samples.
-- A sample stands for the time before it; the jitter between two in a row is bridged.
CREATE MATERIALIZED VIEW _running AS
SELECT timeline, tid, span_merge(spans) AS spans
FROM (
    SELECT timeline, tid, span_set(ts, dur) AS spans
    FROM filtered.thread_states
    WHERE state = 'running'
    GROUP BY timeline, tid
    UNION ALL
    SELECT s.timeline, s.tid, span_except(s.spans, r.scheduler)
    FROM (
        SELECT timeline, tid, span_bridge(span_set(ts - dur, dur), max(dur) / 2) AS spans
        FROM filtered.samples
        WHERE dur IS NOT NULL AND tid <> 0
        GROUP BY timeline, tid
    ) s
    JOIN _recorded r ON r.timeline = s.timeline
)
GROUP BY timeline, tid;
