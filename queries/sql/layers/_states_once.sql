-- As _events_once, for states: a spell that reaches into a finer source's time keeps its part outside.
CREATE VIEW _states_once AS
WITH extents AS (
    SELECT r.timeline, r.source, r.subject, min(r.ts) AS first_ts, max(r.ts + r.dur) AS last_ts,
        s.precedence - CASE WHEN /*{stacks*/ 0 /*}*/ > 0 THEN 1000000 ELSE 0 END AS coarseness
    FROM (SELECT *, /*{subject*/ tid /*}*/ AS subject FROM /*{table*/ thread_states /*}*/) r
    JOIN sources s ON s.source = r.source
    GROUP BY r.timeline, r.source, r.subject, s.precedence
),
taken AS (
    -- Text rounds times to microseconds, which would leave slivers.
    SELECT own.source AS taken_source, own.subject AS taken_subject,
        span_set(finer.first_ts - 1000, finer.last_ts - finer.first_ts + 2000) AS taken_spans
    FROM extents own
    JOIN extents finer ON finer.timeline = own.timeline AND finer.subject = own.subject
        AND finer.coarseness < own.coarseness
    GROUP BY own.source, own.subject
)
SELECT * EXCEPT (ts, dur, part), part['ts'] AS ts, part['dur'] AS dur
FROM (
    SELECT r.*, unnest(span_except(span(ts, dur), taken_spans)) AS part
    FROM /*{table*/ thread_states /*}*/ r
    LEFT JOIN taken ON taken_source = source AND taken_subject = /*{subject*/ tid /*}*/
);
