-- Every reading, with the name of its track.
CREATE VIEW _export_counters AS
SELECT timeline, concat_ws(' ', name, scope, 'pid ' || pid, 'tid ' || tid, '(' || unit || ')') AS track, ts, value FROM filtered.counters;
