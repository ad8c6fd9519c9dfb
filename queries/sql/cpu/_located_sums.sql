-- The shown samples at each code address.
CREATE MATERIALIZED VIEW _located_sums AS
SELECT l.timeline, l.source, l.location, l.function, l.module, l.inlined, l.file, l.line, s.samples, s.dur, s.weight,
    100.0 * s.weight / nullif(sum(s.weight) OVER (PARTITION BY l.timeline), 0) AS percent
FROM (
    SELECT source, location, count(*) AS samples, sum(dur) AS dur, sum(weight) AS weight FROM _shown_samples GROUP BY source, location
) s
JOIN locations l USING (source, location);
