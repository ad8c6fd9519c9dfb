-- The time of each phase.
CREATE MATERIALIZED VIEW _phases AS
SELECT timeline, name, piece['ts'] AS ts, piece['dur'] AS dur
FROM (
    SELECT timeline, phase_name(name) AS name, unnest(span_merge(spans)) AS piece
    FROM (SELECT timeline, name, span_set(ts, dur) AS spans FROM _outermost_tasks GROUP BY timeline, name)
    GROUP BY timeline, phase_name(name)
);
