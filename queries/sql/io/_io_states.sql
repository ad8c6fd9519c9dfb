-- Each instant in which the workload computes, has a request in flight, or both. Only time in which
-- both could have been seen counts.
CREATE MATERIALIZED VIEW _io_states AS
SELECT timeline, state, piece['ts'] AS ts, piece['dur'] AS dur
FROM (
    SELECT timeline, state, unnest(span_intersect(spans, seen)) AS piece
    FROM (
        SELECT a.timeline, span_intersect(r.block, a.watched) AS seen, unnest(['io', 'compute', 'overlap']) AS state,
            unnest([span_except(in_flight, running), span_except(running, in_flight), span_intersect(running, in_flight)]) AS spans
        FROM _activity a
        JOIN _recorded r ON r.timeline = a.timeline
    )
);
