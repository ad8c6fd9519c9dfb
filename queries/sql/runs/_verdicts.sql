-- Each run's verdicts in a word or two.
CREATE MATERIALIZED VIEW _verdicts AS
SELECT r.run, r.cohort, v.name, v.bound, v.verdict
FROM (
    SELECT timeline, 'GPU ' || device AS name, bound, bound || ' (' || cause || ')' AS verdict FROM gpu_verdict
    UNION ALL
    SELECT timeline, 'I/O', bound, bound AS verdict FROM io_verdict
) v
JOIN _runs r USING (timeline);
