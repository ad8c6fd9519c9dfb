-- As _unpaused, for states: a spell keeps its parts outside the pauses.
CREATE VIEW _unpaused_parts AS
SELECT * EXCEPT (ts, dur, part), part['ts'] AS ts, part['dur'] AS dur
FROM (
    SELECT r.*, unnest(span_except(span(r.ts, r.dur), p.pauses)) AS part
    FROM /*{table*/ thread_states /*}*/ r
    LEFT JOIN (SELECT timeline, span_set(ts, dur) AS pauses FROM coverage WHERE kind = 'paused' GROUP BY timeline) p ON p.timeline = r.timeline
);
