-- `-report hotspots`. Times are in nanoseconds, which are printed as seconds.
CREATE VIEW _vtune_hotspots AS
WITH sums AS (
    SELECT timeline, /*{samples_by*/ function, module /*}*/, sum(dur) AS cpu_ns, sum(weight) AS weight,
        coalesce(sum(dur) FILTER (WHERE class = 'spin'), 0) AS spin_ns, coalesce(sum(dur) FILTER (WHERE class = 'overhead'), 0) AS overhead_ns,
        min(source * 4294967296 + (location >> 32)) AS first_function
    FROM (
        SELECT s.*, r.class FROM _shown_samples s LEFT JOIN _runtime_functions r ON r.source = s.source AND r.function_id = s.location >> 32
    )
    GROUP BY timeline, /*{samples_by*/ function, module /*}*/
),
files AS (
    SELECT source * 4294967296 + (location >> 32) AS first_function, min(address) AS address,
        first_value(split_part(file, '/', -1) ORDER BY inlined IS NOT NULL, file IS NULL, address) AS first_file
    FROM locations
    GROUP BY source, location >> 32
)
SELECT timeline, /*{samples_by*/ function, module /*}*/, cpu_ns AS "CPU Time", cpu_ns - spin_ns - overhead_ns AS "CPU Time:Effective Time",
    spin_ns AS "CPU Time:Spin Time", overhead_ns AS "CPU Time:Overhead Time",
    coalesce(first_file, '[Unknown]') AS "Source File", '0x' || to_hex(address) AS "Start Address"
FROM sums
LEFT JOIN files USING (first_function)
ORDER BY timeline, weight DESC, /*{samples_by*/ function, module /*}*/;
