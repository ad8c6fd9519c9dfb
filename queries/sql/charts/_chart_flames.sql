-- The call trees of the flame graphs, from the outermost frame in and from the innermost out. Each source has its heaviest nodes.
CREATE MATERIALIZED VIEW _chart_flames AS
WITH nodes AS (
    SELECT timeline, source, 'down' AS direction, unnest(call_tree(locations, weight, samples, dur, 0.05)) AS n FROM _weighted_stacks GROUP BY timeline, source
    UNION ALL
    SELECT timeline, source, 'up', unnest(call_tree(array_reverse(locations), weight, samples, dur, 0.05)) FROM _weighted_stacks GROUP BY timeline, source
),
ranked AS (
    SELECT timeline, source, direction, n['node'] AS node, n['parent'] AS parent, n['function_id'] AS function_id, n['weight'] AS weight, n['dur'] AS dur,
        row_number() OVER (PARTITION BY direction ORDER BY n['weight'] DESC, n['depth'], source, n['node']) AS place
    FROM nodes
)
SELECT r.timeline, r.source, r.direction, r.node, r.parent, f.function, f.module, function_key(f.function, f.module) AS key,
    CASE WHEN r.dur > 0 THEN r.dur ELSE r.weight END AS value, r.dur > 0 AS is_time, w.rest
FROM ranked r
JOIN functions f ON f.source = r.source AND f.function_id = r.function_id
JOIN (SELECT source, coalesce(nullif(sum(dur), 0), sum(weight)) AS rest FROM _stack_sums GROUP BY source) w ON w.source = r.source
WHERE r.place <= 30000
ORDER BY r.timeline, r.direction, r.source, r.node;
