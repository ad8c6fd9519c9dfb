-- Names the main caller of the chosen function.
CREATE MATERIALIZED VIEW _caller_findings AS
WITH leading AS (
    SELECT timeline, sum(weight) FILTER (WHERE relation = 'itself') AS weight, sum(total_ns) FILTER (WHERE relation = 'itself') AS total_ns,
        first_value(function ORDER BY percent DESC, function) FILTER (WHERE relation = 'caller') AS caller,
        max(percent) FILTER (WHERE relation = 'caller') AS caller_percent
    FROM _calls
    GROUP BY timeline
)
SELECT c.timeline,
    [coalesce(c.refusal,
        short_name(c.function) || ' and its callees take ' || percent_text(coalesce(100.0 * l.weight / w.total_weight, 0)) || ' of the profile'
            || coalesce(' (' || duration_text(l.total_ns) || ')', '') || '. '
            || coalesce(percent_text(l.caller_percent) || ' of that is in calls from ' || short_name(l.caller) || '.', 'No stack shows a caller.'))
    ] AS findings,
    [CASE WHEN c.refusal IS NULL AND l.caller IS NULL THEN 'Record with `perf record -g`, or with `--call-graph dwarf` for code without frame pointers.' END] AS advice
FROM _function_choice c
LEFT JOIN leading l ON l.timeline = c.timeline
LEFT JOIN _total_weight w ON w.timeline = c.timeline;
