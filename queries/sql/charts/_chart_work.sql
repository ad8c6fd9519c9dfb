-- The time of functions and GPU kernels in each bin, for the hotspots of a selected range. Those that lead the whole run or any
-- hundredth of it keep their names, and have their exact time.
CREATE MATERIALIZED VIEW _chart_work AS
WITH binned AS (
    SELECT s.timeline, 'function' AS kind, f.function AS name, f.module, s.bin, s.part, s.value, s.is_time
    FROM (
        SELECT timeline, source, function_id, bin, bin * width * 100 / axis_dur AS part, CAST(sum(coalesce(dur, period)) AS DOUBLE) AS value, count(dur) > 0 AS is_time
        FROM (
            SELECT s.timeline, s.source, s.location >> 32 AS function_id, (s.ts - a.ts) / a.width AS bin, a.width, a.dur AS axis_dur, s.dur, s.period
            FROM _chart_axes a
            JOIN _shown_samples s ON s.timeline = a.timeline
        )
        GROUP BY timeline, source, function_id, bin, width, axis_dur
    ) s
    JOIN functions f ON f.source = s.source AND f.function_id = s.function_id
    UNION ALL
    SELECT timeline, 'kernel', name, '', b['bin'], b['bin'] * width * 100 / dur, b['area'], true
    FROM (
        SELECT g.timeline, g.name, a.width, a.dur, unnest(step_bins(g.ts - a.ts, g.dur, 1.0, a.width)) AS b
        FROM _chart_axes a
        JOIN filtered.gpu_tasks g ON g.timeline = a.timeline
        GROUP BY g.timeline, g.name, a.width, a.dur
    )
),
named AS (
    SELECT DISTINCT timeline, kind, name, module
    FROM (
        SELECT *, row_number() OVER (PARTITION BY timeline, kind, part ORDER BY value DESC, name, module) AS place
        FROM (SELECT timeline, kind, name, module, part, sum(value) AS value FROM binned GROUP BY GROUPING SETS ((timeline, kind, name, module, part), (timeline, kind, name, module)))
    )
    WHERE place <= CASE WHEN part IS NULL THEN 40 ELSE 4 END
)
SELECT b.timeline, b.kind, coalesce(n.name, '[others]') AS name, coalesce(n.module, '') AS module, b.bin, sum(b.value) AS value, bool_and(b.is_time) AS is_time
FROM named n
RIGHT JOIN binned b ON n.timeline = b.timeline AND n.kind = b.kind AND n.name = b.name AND n.module = b.module
GROUP BY b.timeline, b.kind, coalesce(n.name, '[others]'), coalesce(n.module, ''), b.bin
ORDER BY b.timeline, b.kind, name, module, b.bin;
