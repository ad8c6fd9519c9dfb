-- Each power reading once. `window_ns` is the shortest time that it can speak for.
CREATE VIEW _measures AS
SELECT r.timeline, r.name, r.scope, r.unit, r.measure, r.label, r.averaged_ns, r.ts, r.dur, r.value, r.is_level,
    greatest(r.whole_ns, r.averaged_ns) AS window_ns
FROM (SELECT *, ts + dur / 2 AS middle FROM _power_readings) r
LEFT ANTI JOIN _superseded t ON t.source = r.source AND t.measure = r.measure AND t.label = r.label AND t.scope = r.scope AND t.name = r.name
    AND t.ts <= r.middle AND r.middle < t.ts + t.dur;
