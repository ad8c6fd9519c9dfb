-- The rows of a table, less those that a finer source has too. A source is taken to have everything
-- about a subject from its first row on it to its last. One with stacks is finer than one without.
CREATE VIEW _events_once AS
WITH extents AS (
    SELECT r.timeline, r.source, r.subject, min(r.ts) AS first_ts, max(r.ts) AS last_ts,
        s.precedence - CASE WHEN /*{stacks*/ 0 /*}*/ > 0 THEN 1000000 ELSE 0 END AS coarseness,
        -- Text rounds times to microseconds.
        1000 + coalesce(s.align_error_ns, 0) AS slack
    FROM (SELECT *, /*{subject*/ device /*}*/ AS subject FROM /*{table*/ io_requests /*}*/) r
    JOIN sources s ON s.source = r.source
    GROUP BY r.timeline, r.source, r.subject, s.precedence, s.align_error_ns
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
