-- The workload in a few words: its three most common programs.
CREATE MATERIALIZED VIEW _workload_names AS
SELECT timeline,
    CASE WHEN count(*) > 1 THEN 'The work of ' ELSE '' END || string_agg(label, ', ' ORDER BY place) FILTER (WHERE place <= 3)
        || CASE WHEN count(*) > 3 THEN ' and ' || (count(*) - 3) || ' more' ELSE '' END AS names
FROM (
    SELECT timeline, row_number() OVER (PARTITION BY timeline ORDER BY count(*) DESC, min(leader)) AS place,
        coalesce(process, '[unnamed]') || CASE WHEN min(leader) = max(leader) THEN ' (pid ' || min(leader) || ')' ELSE '' END AS label
    FROM _workload
    GROUP BY timeline, process
)
GROUP BY timeline;
