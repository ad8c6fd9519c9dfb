-- The stretches of a device's window in which it was idle, cut where an operator starts or ends.
-- `is_sampled` tells whether the CPU was being sampled in any of them.
CREATE MATERIALIZED VIEW _gpu_gaps AS
WITH idle AS (
    SELECT i.timeline, i.device, i.spans, h.operators, span_length(h.operators) > 0 AS has_operators,
        span_length(i.spans) AS idle_ns, span_length(span_intersect(i.spans, r.samples)) > 0 AS is_sampled
    FROM _gpu_idle i
    JOIN _recorded r ON r.timeline = i.timeline
    LEFT JOIN _host_work h ON h.timeline = i.timeline
)
SELECT timeline, device, piece['ts'] AS ts, piece['dur'] AS dur, idle_ns, is_sampled, has_operators, in_operator
FROM (
    SELECT * EXCEPT (part), unnest(part) AS piece
    FROM (
        SELECT * EXCEPT (spans, operators), unnest([true, false]) AS in_operator,
            unnest([span_intersect(spans, operators), span_except(spans, operators)]) AS part
        FROM idle
    )
);
