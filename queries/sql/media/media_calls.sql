-- The calls in mfx-tracer's log. `not_ok` counts those that returned another status than MFX_ERR_NONE.
CREATE MATERIALIZED VIEW media_calls AS
SELECT *, total_ns / count AS mean_ns
FROM (
    SELECT timeline, name, CAST(sum(value) FILTER (WHERE unit = 'calls') AS BIGINT) AS count,
        CAST(sum(value) FILTER (WHERE unit = 'ns') AS BIGINT) AS total_ns,
        CAST(coalesce(sum(value) FILTER (WHERE unit = 'calls' AND scope NOT IN ('MFX_ERR_NONE', '')), 0) AS BIGINT) AS not_ok
    FROM chosen.metrics
    WHERE section = 'mfx-tracer'
    GROUP BY timeline, name
)
ORDER BY timeline, total_ns DESC, name;
