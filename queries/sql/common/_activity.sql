-- When the workload ran, when it had a block request in flight, and when its running would have been seen.
CREATE MATERIALIZED VIEW _activity AS
SELECT r.timeline, running.spans AS running, requests.spans AS in_flight, span_union(r.scheduler, r.samples) AS watched
FROM _recorded r
LEFT JOIN (
    SELECT timeline, span_merge(spans) AS spans FROM _running JOIN _workload USING (timeline, tid) GROUP BY timeline
) running ON running.timeline = r.timeline
LEFT JOIN (
    SELECT timeline, span_set(ts, dur) AS spans FROM filtered.io_requests JOIN _workload USING (timeline, tid) GROUP BY timeline
) requests ON requests.timeline = r.timeline;
