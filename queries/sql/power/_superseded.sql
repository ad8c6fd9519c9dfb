-- The times in which another source has the same measure in shorter readings, as a timed report has a summary's.
CREATE MATERIALIZED VIEW _superseded AS
WITH series AS (
    SELECT timeline, source, measure, label, scope, name, avg(whole_ns) AS grain, span_set(ts, dur) AS spans
    FROM _shared_timelines JOIN _power_readings USING (timeline)
    GROUP BY timeline, source, measure, label, scope, name
)
SELECT source, measure, label, scope, name, piece['ts'] AS ts, piece['dur'] AS dur
FROM (
    SELECT own.source, own.measure, own.label, own.scope, own.name, unnest(finer.spans) AS piece
    FROM series own
    JOIN series finer ON finer.timeline = own.timeline AND finer.measure = own.measure AND finer.label = own.label AND finer.scope = own.scope
    WHERE finer.source <> own.source AND (finer.name = own.name OR own.scope <> '')
        AND (finer.grain < own.grain OR finer.grain = own.grain AND finer.source < own.source)
);
