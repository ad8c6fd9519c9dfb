-- The call tree of each source, each node followed by its children. `parent` is a `node`, or 0 at the top.
-- A function that calls itself is one node. Branches under `--min-percent` are left out.
CREATE MATERIALIZED VIEW top_down AS
WITH nodes AS (
    SELECT timeline, source, unnest(call_tree(locations, weight, samples, dur, min_percent)) AS n
    FROM _weighted_stacks CROSS JOIN settings
    GROUP BY timeline, source
)
SELECT nodes.timeline, nodes.source, n['node'] AS node, n['parent'] AS parent, n['depth'] AS depth, f.function, f.module,
    n['samples'] AS samples, nullif(n['dur'], 0) AS total_ns, CASE WHEN n['dur'] > 0 THEN n['self_dur'] END AS self_ns,
    100.0 * n['weight'] / w.total_weight AS percent, 100.0 * n['self_weight'] / w.total_weight AS self_percent
FROM nodes
JOIN functions f ON f.source = nodes.source AND f.function_id = n['function_id']
JOIN _total_weight w ON w.timeline = nodes.timeline
ORDER BY nodes.timeline, nodes.source, node;
