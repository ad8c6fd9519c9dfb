-- Each stretch of time with one mean power. A level must be in watts, and an amount in joules or watt-hours.
CREATE VIEW _power_pieces AS
SELECT timeline, label AS domain, scope, name, ts, dur, window_ns, coalesce(averaged_ns, 0) AS averaged_ns,
    CASE WHEN is_level THEN value ELSE 1e9 * value / dur END * CASE lower(unit)
        WHEN 'mw' THEN 1e-3 WHEN 'uw' THEN 1e-6 WHEN 'µw' THEN 1e-6 WHEN 'kw' THEN 1e3
        WHEN 'mj' THEN 1e-3 WHEN 'uj' THEN 1e-6 WHEN 'µj' THEN 1e-6 WHEN 'kj' THEN 1e3
        WHEN 'mwh' THEN 3.6 WHEN 'wh' THEN 3.6e3 WHEN 'kwh' THEN 3.6e6 ELSE 1.0
    END AS watts
FROM _measures
WHERE measure = 'power' AND dur > 0 AND is_level <> (unit ILIKE '%j%' OR unit ILIKE '%wh');
