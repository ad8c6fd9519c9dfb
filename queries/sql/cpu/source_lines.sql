-- The samples on each source line. For inlined code the line is the inlined function's, and `inlined` names that.
CREATE MATERIALIZED VIEW source_lines AS
SELECT timeline, function, module, inlined, file, line, sum(samples) AS samples, sum(dur) AS cpu_time_ns, sum(percent) AS percent
FROM _located_sums
WHERE line IS NOT NULL
GROUP BY timeline, function, module, inlined, file, line
ORDER BY timeline, sum(weight) DESC, file, line, function, module, inlined;
