-- The busiest engine, by the GPU's own counters.
CREATE MATERIALIZED VIEW _gpu_counter_findings AS
SELECT timeline, ['By the GPU''s counters, its busiest engine is ' || replace(name, ' busy', '') || ': ' || percent_text(mean)
    || ' on average, and up to ' || percent_text(max) || '.'] AS findings, [CAST(NULL AS VARCHAR)] AS advice
FROM (
    SELECT *, row_number() OVER (PARTITION BY timeline ORDER BY mean DESC, name) AS place
    FROM gpu_counters
    WHERE busy_ns IS NOT NULL AND pid IS NULL
)
WHERE place = 1;
