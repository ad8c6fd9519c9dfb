-- `-report gprof-cc`: each function, with its callers above it and its callees below.
CREATE VIEW _vtune_gprof AS
WITH numbered AS (
    SELECT *, CAST(row_number() OVER (PARTITION BY timeline ORDER BY percent DESC, function, module) AS BIGINT) AS number FROM hotspots_total
),
calls AS (
    SELECT c.timeline, caller.function AS caller, caller.module AS caller_module, callee.function AS callee, callee.module AS callee_module,
        sum(c.dur) AS total_ns, coalesce(sum(c.dur) FILTER (WHERE c.callee_id = c.leaf_id), 0) AS self_ns
    FROM (
        SELECT timeline, source, dur, leaf_id, caller_id, unnest(callee_ids(locations, caller_id)) AS callee_id
        FROM (SELECT timeline, source, dur, locations, locations[1] >> 32 AS leaf_id, unnest(function_ids(locations)) AS caller_id FROM _weighted_stacks)
    ) c
    JOIN functions caller ON caller.source = c.source AND caller.function_id = c.caller_id
    JOIN functions callee ON callee.source = c.source AND callee.function_id = c.callee_id
    GROUP BY c.timeline, caller.function, caller.module, callee.function, callee.module
),
lines AS (
    SELECT timeline, number AS entry, 0 AS side, percent, self_ns, total_ns, function, number FROM numbered
    UNION ALL
    SELECT c.timeline, unnest([callee.number, caller.number]), unnest([-1, 1]), NULL, c.self_ns, c.total_ns,
        unnest(['  ' || c.caller, '  ' || c.callee]), unnest([caller.number, callee.number])
    FROM calls c
    JOIN numbered caller ON caller.timeline = c.timeline AND caller.function = c.caller AND caller.module = c.caller_module
    JOIN numbered callee ON callee.timeline = c.timeline AND callee.function = c.callee AND callee.module = c.callee_module
)
SELECT timeline, CASE side WHEN 0 THEN '[' || number || ']' END AS "Index", percent AS "% CPU Time:Total", self_ns AS "CPU Time:Self",
    total_ns - self_ns AS "CPU Time:Children", function AS "Name", '[' || number || ']' AS "Index "
FROM lines
ORDER BY timeline, entry, side, total_ns DESC, number;
