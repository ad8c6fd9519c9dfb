-- The functions that match a pattern of `runtime_patterns`.
CREATE MATERIALIZED VIEW _runtime_functions AS
SELECT source, function_id, first_value(class ORDER BY place) AS class, first_value(runtime ORDER BY place) AS runtime
FROM (SELECT DISTINCT source, location >> 32 AS function_id FROM filtered.samples) sampled
JOIN functions f USING (source, function_id)
JOIN runtime_patterns p ON f.module LIKE p.module_pattern AND f.function LIKE p.function_pattern
GROUP BY source, function_id;
