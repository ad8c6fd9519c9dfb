-- The samples on each line of the function named in `report source`. Inlined code counts on the line of its call.
CREATE MATERIALIZED VIEW function_lines AS
WITH outermost_calls AS (
    SELECT source, location, last_value(call_file ORDER BY depth) AS call_file, last_value(call_line ORDER BY depth) AS call_line
    FROM inlined_frames i
    LEFT SEMI JOIN _matching_functions f ON f.source = i.source AND f.function_id = i.location >> 32
    GROUP BY source, location
)
SELECT timeline, function, file, line, sum(samples) AS samples, sum(dur) AS cpu_time_ns,
    100.0 * sum(weight) / nullif(sum(sum(weight)) OVER (PARTITION BY timeline), 0) AS percent
FROM (
    SELECT s.timeline, s.function, coalesce(c.call_file, s.file) AS file, coalesce(c.call_line, s.line) AS line, s.samples, s.dur, s.weight
    FROM _located_sums s
    JOIN _matching_functions f ON f.source = s.source AND f.function_id = s.location >> 32 AND f.choices = 1
    LEFT JOIN outermost_calls c ON c.source = s.source AND c.location = s.location
)
GROUP BY timeline, function, file, line
ORDER BY timeline, file, line, function;
