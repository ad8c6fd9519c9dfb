-- Each frame that starts in the chosen time, with its whole length and its class.
CREATE VIEW _frames AS
SELECT f.timeline, f.pid, f.domain, f.ts, f.dur,
    CASE WHEN f.dur > 1e9 / slow_frame_rate THEN 'slow' WHEN f.dur < 1e9 / fast_frame_rate THEN 'fast' ELSE 'good' END AS class
FROM (SELECT * FROM chosen.tasks WHERE kind = 'frame') f
JOIN filtered.timelines t ON t.timeline = f.timeline AND f.ts >= t.ts AND f.ts - t.ts <= t.dur
CROSS JOIN settings;
