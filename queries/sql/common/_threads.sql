-- One row per thread, with what all sources know of it. A source that has its process id has the better names.
CREATE MATERIALIZED VIEW _threads AS
SELECT timeline, tid, max(pid) AS pid, coalesce(max(pid), min(leader)) AS leader, bool_or(target) AS target,
    coalesce(min(process) FILTER (WHERE pid IS NOT NULL), min(process)) AS process,
    coalesce(min(thread) FILTER (WHERE pid IS NOT NULL), min(thread)) AS thread
FROM threads
GROUP BY timeline, tid;
