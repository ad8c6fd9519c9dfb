-- Each stretch of time with one mean power.
CREATE VIEW _power_pieces AS
SELECT m.timeline, m.label AS domain, m.scope, m.name, m.ts, m.dur, m.window_ns, coalesce(m.averaged_ns, 0) AS averaged_ns,
    u.factor * CASE WHEN u.is_energy THEN 1e9 * m.value / m.dur ELSE m.value END AS watts
FROM _measures m
JOIN _power_units u ON u.spelling = lower(m.unit) AND u.is_energy <> m.is_level
WHERE m.measure = 'power' AND m.dur > 0;
