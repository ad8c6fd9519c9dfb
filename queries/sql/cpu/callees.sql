-- The functions that the one named in `report callers` calls. `percent` is of its time with its callees.
CREATE MATERIALIZED VIEW callees AS
SELECT timeline, function, module, samples, total_ns, percent
FROM _calls
WHERE relation = 'callee'
ORDER BY timeline, percent DESC, function, module;
