-- The sources, and how each is tied to its timeline.
CREATE MATERIALIZED VIEW collection AS
SELECT s.timeline, s.source, split_part(s.path, '/', -1) AS file, s.format, s.host, s.clock, s.link, s.align_error_ns,
    s.ts - t.ts AS start_ns, s.dur AS elapsed_ns
FROM chosen.sources s
JOIN timelines t ON t.timeline = s.timeline
ORDER BY s.timeline, s.precedence;
