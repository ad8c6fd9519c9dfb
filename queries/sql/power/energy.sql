-- The energy that each sensor saw. `max_watts` is left out where readings are under a millisecond apart: RAPL does not change so often.
-- Domains hold one another: `package` has `core` in it.
CREATE MATERIALIZED VIEW energy AS
SELECT timeline, domain, nullif(scope, '') AS scope, name, sum(watts * dur) / 1e9 AS joules, sum(watts * dur) / sum(dur) AS mean_watts,
    CASE WHEN count(*) > 1 AND avg(window_ns) >= 1e6 THEN max(watts) END AS max_watts, sum(dur) AS elapsed_ns
FROM _power_pieces
GROUP BY timeline, domain, scope, name
ORDER BY timeline, joules DESC, domain, scope, name;
