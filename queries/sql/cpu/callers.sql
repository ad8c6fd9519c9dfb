-- The functions that call the one named in `report callers`. `percent` is of its time with its callees.
CREATE MATERIALIZED VIEW callers AS
SELECT timeline, function, module, samples, total_ns, percent
FROM _calls
WHERE relation = 'caller'
ORDER BY timeline, percent DESC, function, module;
