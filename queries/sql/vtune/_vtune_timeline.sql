-- `-report timeline`: the CPU time in each bin.
CREATE VIEW _vtune_timeline AS
SELECT b.timeline, b.bin AS "timeBin", b.start_ns + b.bin * b.width AS "Bin Start Time", b.start_ns + (b.bin + 1) * b.width AS "Bin End Time", coalesce(s.dur, 0) AS "CPU Time:Self"
FROM (SELECT timeline, start_ns, width, unnest(range(bins)) AS bin FROM _chart_axes CROSS JOIN settings) b
LEFT JOIN (
    SELECT s.timeline, (s.ts - a.ts) / a.width AS bin, sum(s.dur) AS dur
    FROM _chart_axes a
    JOIN _shown_samples s ON s.timeline = a.timeline
    GROUP BY s.timeline, (s.ts - a.ts) / a.width
) s ON s.timeline = b.timeline AND s.bin = b.bin
ORDER BY b.timeline, b.bin;
