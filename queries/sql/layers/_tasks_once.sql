-- Tasks of one name that coincide on one thread are one task: that of the finer source.
-- They coincide if they share at least half of the longer one.
CREATE VIEW _tasks_once AS
WITH ranked AS (
    SELECT t.*, s.precedence FROM tasks t JOIN sources s ON s.source = t.source
)
SELECT own.* EXCEPT (precedence)
FROM ranked own
LEFT ANTI JOIN (SELECT * FROM ranked WHERE precedence < (SELECT max(precedence) FROM sources)) finer
    ON finer.timeline = own.timeline AND finer.name = own.name AND coalesce(finer.tid, -1) = coalesce(own.tid, -1)
    AND finer.ts <= own.ts + own.dur AND own.ts <= finer.ts + finer.dur
    AND finer.precedence < own.precedence
    AND 2 * overlap_ns(own.ts, own.dur, finer.ts, finer.dur) >= greatest(own.dur, finer.dur);
