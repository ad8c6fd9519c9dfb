-- Sets the top hotspot against the function that the GPU waits for. They are often not the same.
CREATE MATERIALIZED VIEW _hidden_hotspot_findings AS
WITH top_hotspot AS (
    SELECT timeline, function, module
    FROM (SELECT *, row_number() OVER (PARTITION BY timeline ORDER BY percent DESC, function, module) AS place FROM hotspots)
    WHERE place = 1 AND function <> '[unknown]'
),
all_busy AS (
    -- The time in which every device that is in its window is busy.
    SELECT timeline, piece['ts'] AS ts, piece['dur'] AS dur
    FROM (
        SELECT timeline,
            unnest(span_except(span_set(ts, dur) FILTER (WHERE is_busy), span_set(ts, dur) FILTER (WHERE NOT is_busy))) AS piece
        FROM gpu_states
        WHERE in_window
        GROUP BY timeline
    )
),
hidden AS (
    SELECT s.timeline, s.function, 100.0 * count(b.ts) / count(*) AS percent
    FROM (SELECT s.* FROM filtered.samples s JOIN top_hotspot USING (timeline, function, module) WHERE s.dur IS NOT NULL) s
    LEFT JOIN all_busy b ON b.timeline = s.timeline AND b.ts <= s.ts AND s.ts < b.ts + b.dur
    GROUP BY s.timeline, s.function
    HAVING 100.0 * count(b.ts) / count(*) >= 90
),
starver AS (
    SELECT c.timeline, c.function, c.module, c.total_ns, v.elapsed_ns - v.gpu_busy_ns AS idle_ns, c.device,
        row_number() OVER (PARTITION BY c.timeline ORDER BY c.total_ns DESC, c.function, c.device) AS place
    FROM gpu_idle_causes c
    JOIN gpu_verdict v ON v.timeline = c.timeline AND v.device = c.device
    WHERE c.samples IS NOT NULL AND v.bound <> 'gpu' AND c.percent >= 20
)
SELECT t.timeline,
    [
        short_name(h.function) || ' is the top hotspot, but it is hidden behind GPU work: the GPU is busy for '
            || percent_text(h.percent) || ' of its time, so making it faster would not shorten the run.',
        CASE WHEN s.function = '[unknown]' THEN 'Code with no name in ' || s.module ELSE short_name(s.function) END
            || ' is what starves the GPU: it runs for ' || duration_text(s.total_ns) || ' of the ' || duration_text(s.idle_ns)
            || ' that GPU ' || s.device || ' is idle.'
    ] AS findings,
    [CASE WHEN s.function <> '[unknown]' THEN 'Start with ' || short_name(s.function) || coalesce(', not with ' || short_name(nullif(h.function, s.function)), '') || '.' END] AS advice
FROM _recorded t
LEFT JOIN hidden h ON h.timeline = t.timeline
LEFT JOIN starver s ON s.timeline = t.timeline AND s.place = 1;
