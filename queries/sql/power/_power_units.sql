-- What a unit is in watts or joules.
CREATE VIEW _power_units AS
SELECT * FROM (VALUES
    ('w', 1.0, false), ('watt', 1.0, false), ('watts', 1.0, false), ('mw', 1e-3, false), ('uw', 1e-6, false), ('µw', 1e-6, false), ('kw', 1e3, false),
    ('j', 1.0, true), ('joule', 1.0, true), ('joules', 1.0, true), ('mj', 1e-3, true), ('uj', 1e-6, true), ('µj', 1e-6, true), ('kj', 1e3, true),
    ('wh', 3.6e3, true), ('mwh', 3.6, true), ('kwh', 3.6e6, true)
) AS units (spelling, factor, is_energy);
