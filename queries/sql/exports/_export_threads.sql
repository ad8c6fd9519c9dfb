-- The threads, for their tracks.
CREATE VIEW _export_threads AS
SELECT timeline, tid, coalesce(pid, leader) AS pid, process, thread FROM chosen.threads ORDER BY pid, tid;
