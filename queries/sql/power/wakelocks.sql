-- What kept the system from suspending. `percent` is of the recorded time, and `alone_ns` the time in which no other wakelock was held.
CREATE MATERIALIZED VIEW wakelocks AS
WITH held AS (
    SELECT timeline, state AS name, span_set(ts, dur) AS spans, count(*) AS holds, max(dur) AS max_ns
    FROM covered.power_states
    WHERE kind = 'wakelock'
    GROUP BY timeline, state
),
others AS (
    SELECT own.timeline, own.name, span_merge(other.spans) AS spans
    FROM (SELECT timeline, name FROM held) own
    JOIN held other ON other.timeline = own.timeline AND other.name <> own.name
    GROUP BY own.timeline, own.name
)
SELECT h.timeline, h.name, h.holds, span_length(h.spans) AS total_ns, h.max_ns, span_length(span_except(h.spans, o.spans)) AS alone_ns,
    100.0 * span_length(h.spans) / nullif(span_length(r.power), 0) AS percent
FROM held h
JOIN _recorded r ON r.timeline = h.timeline
LEFT JOIN others o ON o.timeline = h.timeline AND o.name = h.name
ORDER BY h.timeline, total_ns DESC, h.name;
