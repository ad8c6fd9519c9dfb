-- When each thread was in each stage, and when it was waiting there.
CREATE MATERIALIZED VIEW _media_spans AS
SELECT s.timeline, s.pid, s.tid, s.stage, s.spans, span_intersect(s.spans, w.spans) AS waits
FROM (SELECT timeline, pid, tid, stage, span_set(ts, dur) AS spans FROM _media_tasks WHERE stage IS NOT NULL GROUP BY timeline, pid, tid, stage) s
LEFT JOIN (SELECT timeline, tid, span_set(ts, dur) AS spans FROM _media_tasks WHERE role = 'wait' GROUP BY timeline, tid) w
    ON w.timeline = s.timeline AND w.tid = s.tid;
