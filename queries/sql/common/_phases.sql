-- The time of each phase. Phases are the outermost tasks and frames: the user's own annotations or, on a
-- timeline with none, operators. `Step#12` and `Step#13` are one phase.
CREATE MATERIALIZED VIEW _phases AS
WITH annotated AS (
    SELECT DISTINCT timeline FROM chosen.tasks WHERE role = 'annotation'
),
candidates AS (
    SELECT t.timeline, t.tid, t.name, t.ts, t.dur
    FROM filtered.tasks t
    LEFT JOIN annotated a ON a.timeline = t.timeline
    WHERE t.role = 'annotation' OR (t.role = 'operator' AND a.timeline IS NULL)
),
outermost AS (
    SELECT timeline, name, span_set(ts, dur) AS spans
    FROM (SELECT *, is_outermost(ts, dur) OVER (PARTITION BY timeline, tid) AS is_outer FROM candidates)
    WHERE is_outer OR tid IS NULL
    GROUP BY timeline, name
)
SELECT timeline, name, piece['ts'] AS ts, piece['dur'] AS dur
FROM (
    SELECT timeline, name, unnest(span_merge(spans)) AS piece
    FROM (SELECT timeline, regexp_replace(name, ' ?#[0-9]+$', '') AS name, spans FROM outermost)
    GROUP BY timeline, name
);
