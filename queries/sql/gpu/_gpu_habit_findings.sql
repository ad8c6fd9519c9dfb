-- Four habits that cost GPU time, each named only where it touches a twentieth of the window or more.
CREATE MATERIALIZED VIEW _gpu_habit_findings AS
WITH pageable AS (
    SELECT timeline, device, count(*) AS copies, sum(dur) AS total_ns, 1e9 * sum(bytes) / nullif(sum(dur), 0) AS bytes_per_s
    FROM filtered.gpu_tasks
    WHERE kind = 'copy' AND name LIKE '%Pageable%'
    GROUP BY timeline, device
),
-- The gaps that a wait ends in: the CPU had queued nothing, since it was waiting.
drained AS (
    SELECT g.timeline, g.device, count(*) AS waits, sum(g.dur) AS total_ns
    FROM (
        SELECT timeline, device, piece['ts'] AS ts, piece['dur'] AS dur
        FROM (SELECT timeline, device, unnest(spans) AS piece FROM _gpu_idle)
    ) g
    LEFT SEMI JOIN (SELECT timeline, ts, ts + dur AS end_ts FROM filtered.tasks WHERE role = 'wait') w
        ON w.timeline = g.timeline AND g.ts <= w.end_ts AND w.end_ts < g.ts + g.dur AND w.ts < g.ts
    GROUP BY g.timeline, g.device
),
-- Stretches with no gap above the launch gap, in which the device is still idle most of the time.
stretches AS (
    SELECT timeline, device, sum(dur) AS total_ns, first_value(ts ORDER BY dur DESC, ts) AS longest_ts, max(dur) AS longest_ns
    FROM (
        SELECT b.timeline, b.device, b.ts, b.dur, sum(s.dur) AS idle_ns
        FROM (
            SELECT timeline, device, piece['ts'] AS ts, piece['dur'] AS dur
            FROM (SELECT timeline, device, unnest(span_set(ts, dur)) AS piece FROM gpu_states WHERE is_busy OR cause = 'launch' GROUP BY timeline, device)
        ) b
        JOIN (SELECT * FROM gpu_states WHERE cause = 'launch') s
            ON s.timeline = b.timeline AND s.device = b.device AND b.ts <= s.ts AND s.ts < b.ts + b.dur
        GROUP BY b.timeline, b.device, b.ts, b.dur
    )
    WHERE 2 * idle_ns > dur
    GROUP BY timeline, device
),
-- Streams share one engine, so for them the engines are those that copy and those that compute.
turns AS (
    SELECT timeline, device, sum(busy_ns) AS summed_ns, max(busy_ns) AS most_ns, string_agg(unit, ' and ' ORDER BY unit) AS units
    FROM (
        SELECT timeline, device, CASE kind WHEN 'packet' THEN engine WHEN 'copy' THEN 'copy' ELSE 'compute' END AS unit,
            span_length(span_set(ts, dur)) AS busy_ns
        FROM filtered.gpu_tasks
        GROUP BY timeline, device, unit
    )
    GROUP BY timeline, device
),
habits AS (
    SELECT v.timeline, v.device,
        CASE WHEN 20 * p.total_ns >= v.elapsed_ns THEN 'Copies from or to pageable memory take ' || duration_text(p.total_ns) || ' of GPU '
            || v.device || coalesce(', at ' || bytes_text(p.bytes_per_s) || '/s', '') || '.' END AS pageable,
        CASE WHEN 20 * d.total_ns >= v.elapsed_ns AND d.waits >= 5 THEN 'The CPU waits until GPU ' || v.device || ' has nothing left '
            || number_text(d.waits) || ' times, and the GPU then idles for ' || duration_text(d.total_ns) || ' in all.' END AS drained,
        CASE WHEN 20 * s.total_ns >= v.elapsed_ns THEN 'Launches cannot keep GPU ' || v.device || ' half busy for ' || duration_text(s.total_ns)
            || '; the longest such stretch is ' || duration_text(s.longest_ns) || ', from ' || duration_text(s.longest_ts - r.origin) || '.' END AS stretches,
        CASE WHEN 20 * (v.gpu_busy_ns - t.most_ns) >= v.elapsed_ns AND 10 * (t.summed_ns - v.gpu_busy_ns) < t.summed_ns - t.most_ns
            THEN 'The ' || t.units || ' engines of GPU ' || v.device || ' only take turns; side by side they would save up to '
            || duration_text(v.gpu_busy_ns - t.most_ns) || '.' END AS turns
    FROM gpu_verdict v
    JOIN _recorded r ON r.timeline = v.timeline
    JOIN turns t ON t.timeline = v.timeline AND t.device = v.device
    LEFT JOIN pageable p ON p.timeline = v.timeline AND p.device = v.device
    LEFT JOIN drained d ON d.timeline = v.timeline AND d.device = v.device
    LEFT JOIN stretches s ON s.timeline = v.timeline AND s.device = v.device
)
SELECT timeline, [pageable, drained, stretches, turns] AS findings,
    [
        CASE WHEN pageable IS NOT NULL THEN 'Pin the host memory, so that copies are faster and can run beside kernels.' END,
        CASE WHEN drained IS NOT NULL THEN 'Drop the waits whose result is not needed at once, or queue the next work before waiting.' END,
        CASE WHEN turns IS NOT NULL THEN 'Keep two pieces of work in flight, so that one engine works on the next while the other finishes.' END
    ] AS advice
FROM habits
ORDER BY timeline, length(device), device;
