-- Gives `events` its columns in a result with no kernel events.
CREATE VIEW _no_events AS
SELECT source, timeline, ts, cpu, tid, comm, comm AS name FROM samples WHERE false;
