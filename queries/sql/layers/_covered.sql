-- The parts of a table's intervals that lie in time with no lost events.
CREATE VIEW _covered AS
SELECT r.* REPLACE (greatest(r.ts, c.ts) AS ts, overlap_ns(r.ts, r.dur, c.ts, c.dur) AS dur)
FROM /*{table*/ filtered.thread_states /*}*/ r
JOIN once.coverage c ON c.source = r.source AND c.kind = /*{kind*/ 'scheduler' /*}*/
    AND r.ts < c.ts + c.dur AND c.ts <= r.ts + r.dur;
