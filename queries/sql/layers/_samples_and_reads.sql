-- A count that was read with a sample is a sample of its own event, as in perf.
CREATE VIEW _samples_and_reads AS
SELECT * FROM once.samples
UNION ALL
SELECT source, timeline, ts, CAST(NULL AS BIGINT) AS dur, cpu, pid, tid, comm, event, period, function, module, location, stack
FROM once.group_reads;
