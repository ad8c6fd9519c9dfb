-- `-report summary`: figures in a hierarchy, in seconds.
CREATE VIEW _vtune_summary AS
WITH figures AS (
    SELECT timeline, 1 AS place, 0 AS rank, 1 AS level, 'Elapsed Time' AS name, dur AS ns, CAST(NULL AS VARCHAR) AS text FROM filtered.timelines
    UNION ALL
    SELECT timeline, 2, unnest([0, 1, 2, 3]), unnest([2, 3, 3, 3]), unnest(['CPU Time', 'Effective Time', 'Spin Time', 'Overhead Time']),
        unnest([cpu_time_ns, effective_ns, spin_ns, overhead_ns]), NULL
    FROM cpu_utilization
    UNION ALL
    SELECT timeline, 3, 0, 2, 'I/O Wait Time', io_wait_ns, NULL FROM io_verdict
    UNION ALL
    SELECT timeline, 4, 0, 2, 'GPU Time', sum(gpu_busy_ns), NULL FROM gpu_verdict GROUP BY timeline
    UNION ALL
    SELECT timeline, 5, 0, 2, 'Total Thread Count', NULL, CAST(count(*) AS VARCHAR) FROM _workload GROUP BY timeline
    UNION ALL
    SELECT t.timeline, 6, 0, 2, 'Paused Time', coalesce(sum(overlap_ns(t.ts, t.dur, p.ts, p.dur)), 0), NULL
    FROM filtered.timelines t LEFT JOIN coverage p ON p.timeline = t.timeline AND p.kind = 'paused' GROUP BY t.timeline
    UNION ALL
    SELECT timeline, 7, 0, 1, 'Top Hotspots', NULL, '' FROM _total_weight
    UNION ALL
    SELECT timeline, 7, rank, 2, function, cpu_time_ns, NULL
    FROM (SELECT *, CAST(row_number() OVER (PARTITION BY timeline ORDER BY percent DESC, function) AS BIGINT) AS rank FROM hotspots) WHERE rank <= 5
    UNION ALL
    SELECT timeline, 8, unnest([0, 1]), unnest([1, 2]), unnest(['Collection and Platform Info', 'Computer Name']), NULL, unnest(['', host]) FROM chosen.timelines
    UNION ALL
    SELECT timeline, 9, 0, 2,
        CASE fact WHEN 'command' THEN 'Application Command Line' WHEN 'kernel' THEN 'Operating System' WHEN 'cpu' THEN 'CPU Name' WHEN 'cpus' THEN 'Logical CPU Count' ELSE fact END,
        NULL, value
    FROM platform
)
SELECT timeline, level, name, ns, text FROM figures WHERE ns IS NOT NULL OR text IS NOT NULL ORDER BY timeline, place, rank, name;
