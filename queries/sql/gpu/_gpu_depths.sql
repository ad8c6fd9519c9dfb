-- For each engine, the time for which each number of tasks was submitted and not yet done.
CREATE MATERIALIZED VIEW _gpu_depths AS
SELECT timeline, device, engine, level['depth'] AS depth, level['dur'] AS dur
FROM (
    SELECT timeline, device, engine, unnest(span_depths(span(submit_ts, ts + dur - submit_ts))) AS level
    FROM filtered.gpu_tasks
    WHERE submit_ts IS NOT NULL
    GROUP BY timeline, device, engine
);
