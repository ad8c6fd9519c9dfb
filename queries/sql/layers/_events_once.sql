-- The rows of a table, less those that a finer source has too. A source is taken to have everything
-- about a subject from its first row on it to its last. One with stacks is finer than one without.
CREATE VIEW _events_once AS
WITH extents AS (
    -- Two tracers stamp one event in turn, some microseconds apart, so a source reaches a little further while it records.
    SELECT r.timeline, r.source, r.subject, least(min(r.ts), greatest(min(r.ts) - 500000, s.ts)) AS first_ts,
        greatest(max(r.ts), least(max(r.ts) + 500000, s.ts + s.dur)) AS last_ts,
        s.precedence - CASE WHEN /*{stacks*/ 0 /*}*/ > 0 THEN 1000000 ELSE 0 END AS coarseness,
        -- Text rounds times to microseconds.
        1000 + coalesce(s.align_error_ns, 0) AS slack
    FROM (SELECT *, /*{subject*/ device /*}*/ AS subject FROM /*{table*/ io_requests /*}*/) r
    JOIN sources s ON s.source = r.source
    GROUP BY r.timeline, r.source, r.subject, s.precedence, s.align_error_ns, s.ts, s.dur
),
taken AS (
    SELECT own.source AS taken_source, own.subject AS taken_subject,
        finer.first_ts - own.slack - finer.slack AS taken_from, finer.last_ts + own.slack + finer.slack AS taken_to
    FROM extents own
    JOIN extents finer ON finer.timeline = own.timeline AND finer.subject = own.subject
        AND finer.coarseness < own.coarseness
)
SELECT r.*
FROM /*{table*/ io_requests /*}*/ r
LEFT ANTI JOIN taken ON taken_source = source AND taken_subject = /*{subject*/ device /*}*/
    AND taken_from <= ts AND ts <= taken_to;
