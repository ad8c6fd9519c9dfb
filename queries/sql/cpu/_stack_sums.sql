-- The shown samples of each stack.
CREATE MATERIALIZED VIEW _stack_sums AS
SELECT timeline, source, stack, count(*) AS samples, sum(dur) AS dur, sum(weight) AS weight
FROM _shown_samples
GROUP BY timeline, source, stack;
