-- The shown samples of each stack. One number is much faster to group by than three.
CREATE MATERIALIZED VIEW _stack_sums AS
SELECT timeline, key >> 32 AS source, nullif(key & 4294967295, 0) - 1 AS stack, samples, dur, weight
FROM (
    SELECT (source << 32) + coalesce(stack + 1, 0) AS key, min(timeline) AS timeline, count(*) AS samples, sum(dur) AS dur, sum(weight) AS weight
    FROM _shown_samples
    GROUP BY 1
);
