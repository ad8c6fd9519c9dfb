-- What percentages of a timeline's shown samples are taken of.
CREATE MATERIALIZED VIEW _total_weight AS
SELECT timeline, nullif(sum(weight), 0) AS total_weight, sum(samples) AS total_samples FROM _stack_sums GROUP BY timeline;
