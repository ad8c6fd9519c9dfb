-- The rows of a table, less those in a pause of the collection. Not every collector can pause, and none at the same instant.
CREATE VIEW _unpaused AS
SELECT r.*
FROM /*{table*/ samples /*}*/ r
LEFT ANTI JOIN (SELECT timeline, ts, dur FROM coverage WHERE kind = 'paused') p
    ON p.timeline = r.timeline AND /*{test*/ p.ts <= r.ts AND r.ts < p.ts + p.dur /*}*/;
