-- `-report hotspots -group-by frame-domain`.
CREATE VIEW _vtune_frames AS
SELECT timeline, domain AS "Frame Domain", sum(dur) AS "Frame Time", count(*) AS "Frame Count", sum(dur) / count(*) AS "Average Frame Time",
    count(*) FILTER (WHERE class = 'slow') AS "Frame Count:Slow", count(*) FILTER (WHERE class = 'good') AS "Frame Count:Good",
    count(*) FILTER (WHERE class = 'fast') AS "Frame Count:Fast"
FROM _frames
GROUP BY timeline, domain
ORDER BY timeline, "Frame Time" DESC, domain;
