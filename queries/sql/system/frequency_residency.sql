-- The time at each frequency. `percent` is of the time in which the frequency is known. From SoC Watch and turbostat, 0 MHz is idle.
CREATE MATERIALIZED VIEW frequency_residency AS
WITH traced AS (
    SELECT timeline, scope, CAST(state AS DOUBLE) / 1000 AS mhz, sum(dur) AS total_ns,
        100.0 * sum(dur) / nullif(sum(sum(dur)) OVER (PARTITION BY timeline, scope), 0) AS percent
    FROM covered.power_states
    WHERE kind = 'frequency'
    GROUP BY timeline, scope, state
)
SELECT * FROM (
    SELECT * FROM traced
    UNION ALL
    SELECT r.timeline, r.scope, TRY_CAST(r.label AS DOUBLE), r.total_ns, r.percent
    FROM _residencies r
    LEFT ANTI JOIN traced t ON t.timeline = r.timeline AND t.scope = r.scope
    WHERE r.measure = 'frequency'
)
ORDER BY timeline, length(scope), scope, mhz;
