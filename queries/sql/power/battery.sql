-- What each battery lost between its first reading and its last. `mean_watts` needs its voltage.
CREATE MATERIALIZED VIEW battery AS
SELECT timeline, scope,
    (first_value(value ORDER BY ts) FILTER (WHERE label = 'charge') - last_value(value ORDER BY ts) FILTER (WHERE label = 'charge')) / 1e3 AS drained_mah,
    first_value(value ORDER BY ts) FILTER (WHERE label = 'capacity') - last_value(value ORDER BY ts) FILTER (WHERE label = 'capacity') AS drained_percent,
    avg(value) FILTER (WHERE label = 'current') / 1e3 AS mean_ma,
    abs(avg(value) FILTER (WHERE label = 'current')) * avg(value) FILTER (WHERE label = 'voltage') / 1e12 AS mean_watts,
    max(ts) - min(ts) AS elapsed_ns
FROM filtered.counters
WHERE measure = 'battery'
GROUP BY timeline, scope
ORDER BY timeline, scope;
