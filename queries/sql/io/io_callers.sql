-- Every function on the stacks that asked for I/O, the program's own first. `wait_ns` is the time from asking to
-- completion, summed over the requests, and `percent` its share.
CREATE MATERIALIZED VIEW io_callers AS
WITH by_stack AS (
    SELECT source, stack, count(*) AS requests, sum(moved_bytes) AS bytes, sum(latency_ns + coalesce(queue_ns, 0)) AS wait_ns,
        sum(sum(latency_ns + coalesce(queue_ns, 0))) OVER (PARTITION BY timeline) AS all_ns
    FROM _requests
    WHERE stack IS NOT NULL
    GROUP BY timeline, source, stack
)
SELECT timeline, function, module, sum(requests) AS requests, sum(bytes) AS bytes, sum(wait_ns) AS wait_ns,
    100.0 * sum(wait_ns) / nullif(max(all_ns), 0) AS percent, module NOT LIKE '[%' AND function <> '[unknown]' AS is_own
FROM (
    SELECT source, requests, bytes, wait_ns, all_ns, unnest(function_ids(locations)) AS function_id
    FROM by_stack JOIN stacks USING (source, stack)
) on_stacks
JOIN functions USING (source, function_id)
GROUP BY timeline, function, module
ORDER BY timeline, is_own DESC, wait_ns DESC, function, module;
