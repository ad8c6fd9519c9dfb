-- The frame rate, and the caller's time in sync.
CREATE MATERIALIZED VIEW _media_findings AS
SELECT timeline,
    [
        number_text(frames) || ' frames in ' || duration_text(elapsed_ns) || ': ' || number_text(round(frames_per_s, 1)) || ' per second.',
        CASE WHEN stage = 'sync' THEN 'Callers wait in sync for ' || duration_text(wait_ns) || ', and spend '
            || duration_text(c.submit_ns) || ' in the calls that submit frames.' END
    ] AS findings,
    [CAST(NULL AS VARCHAR)] AS advice
FROM (
    SELECT *, row_number() OVER (PARTITION BY timeline ORDER BY stage = 'sync' DESC, frames NULLS LAST, stage) AS place
    FROM media_stages
)
LEFT JOIN (SELECT timeline, sum(dur) AS submit_ns FROM _media_tasks WHERE is_call AND role <> 'wait' GROUP BY timeline) c USING (timeline)
WHERE place = 1
UNION ALL
SELECT timeline,
    ['Of ' || duration_text(sum(total_ns)) || ' in the library''s calls, ' || duration_text(coalesce(sum(total_ns) FILTER (WHERE name LIKE '%SyncOperation'), 0))
        || ' is waiting in sync. mfx-tracer''s log has no timeline.'],
    [CAST(NULL AS VARCHAR)]
FROM media_calls
GROUP BY timeline;
