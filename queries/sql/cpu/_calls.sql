-- The callers and callees of the chosen function. Each counts once in a stack, however deep the recursion.
CREATE MATERIALIZED VIEW _calls AS
WITH stacks_with_it AS (
    SELECT s.timeline, s.source, s.locations, s.samples, s.dur, s.weight, f.function_id AS own_id
    FROM _weighted_stacks s
    JOIN _matching_functions f ON f.source = s.source AND f.choices = 1
    WHERE array_has(function_ids(s.locations), f.function_id)
),
neighbours AS (
    SELECT timeline, source, samples, dur, weight, relation, unnest(ids) AS function_id
    FROM (
        SELECT timeline, source, samples, dur, weight, unnest(['caller', 'callee', 'itself']) AS relation,
            unnest([caller_ids(locations, own_id), callee_ids(locations, own_id), [own_id]]) AS ids
        FROM stacks_with_it
    )
)
SELECT *, 100.0 * weight / nullif(sum(weight) FILTER (WHERE relation = 'itself') OVER (PARTITION BY timeline), 0) AS percent
FROM (
    SELECT n.timeline, n.relation, f.function, f.module, sum(n.samples) AS samples, sum(n.dur) AS total_ns, sum(n.weight) AS weight
    FROM neighbours n JOIN functions f USING (source, function_id)
    GROUP BY n.timeline, n.relation, f.function, f.module
);
