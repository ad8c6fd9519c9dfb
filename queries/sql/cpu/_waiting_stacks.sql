-- The stacks of waits and block requests in words: up to five of the program's own frames, innermost first.
CREATE MATERIALIZED VIEW _waiting_stacks AS
WITH wanted AS (
    SELECT DISTINCT source, stack
    FROM (SELECT source, stack FROM filtered.thread_states UNION ALL SELECT source, stack FROM filtered.io_requests)
    WHERE stack IS NOT NULL
),
frames AS (
    SELECT source, stack, unnest(ids) AS function_id, unnest(range(CAST(cardinality(ids) AS BIGINT))) AS depth
    FROM (SELECT source, stack, function_ids(locations) AS ids FROM wanted JOIN stacks USING (source, stack))
),
named AS (
    SELECT source, stack, depth, function, module LIKE '[%' AS is_kernel,
        CASE WHEN function = '[unknown]' THEN '[' || trim(BOTH '[]' FROM module) || ']' ELSE short_name(function) END AS label
    FROM frames JOIN functions USING (source, function_id)
    -- These are on every stack that a tracepoint or a switch records.
    WHERE function NOT LIKE 'perf\_%' AND function NOT IN ('__schedule', 'schedule') AND module <> '[unknown]'
)
SELECT source, stack,
    array_to_string(coalesce(
        array_agg(label ORDER BY depth) FILTER (WHERE NOT is_kernel), array_agg(label ORDER BY depth)
    )[1:5], ' ← ') AS text
FROM named
GROUP BY source, stack;
