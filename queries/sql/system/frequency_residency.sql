-- The time at each frequency. `percent` is of the time in which the frequency is known: from its first change on.
CREATE MATERIALIZED VIEW frequency_residency AS
SELECT timeline, scope, CAST(state AS DOUBLE) / 1000 AS mhz, sum(dur) AS total_ns,
    100.0 * sum(dur) / nullif(sum(sum(dur)) OVER (PARTITION BY timeline, scope), 0) AS percent
FROM covered.power_states
WHERE kind = 'frequency'
GROUP BY timeline, scope, state
ORDER BY timeline, length(scope), scope, mhz;
