-- `-report top-down`: a leading space for each level, under one root.
CREATE VIEW _vtune_top_down AS
SELECT timeline, "Function Stack", "CPU Time:Total", "CPU Time:Self", "Module"
FROM (
    SELECT timeline, -1 AS source, 0 AS node, 'Total' AS "Function Stack", 100.0 AS "CPU Time:Total", 0 AS "CPU Time:Self", '' AS "Module" FROM _total_weight
    UNION ALL
    SELECT timeline, source, node, repeat(' ', depth + 1) || function, percent, self_ns, module FROM top_down
)
ORDER BY timeline, source, node;
