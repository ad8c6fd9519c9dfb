-- The verdict in words, with its reason and what to try.
CREATE MATERIALIZED VIEW _gpu_findings AS
WITH cause_words AS (
    SELECT * FROM (VALUES
        ('compute', 'running kernels', 'Make the kernels faster or fewer; work on the CPU side would gain little.'),
        ('communication', 'in collectives, which is mostly waiting for other ranks', 'Find the slowest rank, and overlap collectives with compute.'),
        ('transfer', 'copying memory', 'Copy less, from pinned memory, and on a stream that overlaps the kernels.'),
        ('launch', 'in short gaps between launches', 'Launch fewer, larger kernels: fuse them, raise the batch size, or replay a CUDA graph.'),
        ('cpu_work', 'waiting for work on the CPU', 'Speed up the CPU work that runs while the GPU is idle, or do it ahead, on other threads.'),
        ('io', 'waiting for the disk', 'Read ahead and write in the background; `report disk-io` has the details.'),
        ('sleep', 'while the workload sleeps', 'Find what the workload waits for: `report off-cpu`, on a recording with context switches.'),
        ('unrecorded', 'while nothing recorded what the CPU did', 'Sample the CPU in the same run (`perf record -g -k monotonic_raw`) and import that too.')
    ) AS words (cause, words, remedy)
),
phases AS (
    SELECT timeline, device, string_agg(
        short_name(name) || CASE bound WHEN 'gpu' THEN ' is GPU-bound' WHEN 'cpu' THEN ' is CPU-bound' WHEN 'mixed' THEN ' is mixed'
            ELSE ' is bound by neither' END, ', ' ORDER BY start_ns, name) AS words
    FROM (SELECT *, row_number() OVER (PARTITION BY timeline, device ORDER BY elapsed_ns DESC, name) AS place FROM gpu_phases)
    WHERE place <= 5
    GROUP BY timeline, device
    HAVING min(bound) <> max(bound)
),
operators AS (
    SELECT timeline, device, string_agg(short_name(function) || ' (' || duration_text(total_ns) || ')', ', ' ORDER BY place) AS words
    FROM (SELECT *, row_number() OVER (PARTITION BY timeline, device ORDER BY total_ns DESC, function) AS place FROM gpu_idle_causes)
    WHERE samples IS NULL AND place <= 3 AND percent >= 5
    GROUP BY timeline, device
)
SELECT v.timeline,
    [
        CASE WHEN v.startup_ns + v.wind_down_ns > v.elapsed_ns THEN 'Most of the run is outside the work on GPU ' || v.device || ': '
            || duration_text(v.startup_ns + v.wind_down_ns) || ' of start-up and wind-down, against ' || duration_text(v.elapsed_ns)
            || ' from its first task to its last. The verdict is about the latter.' END,
        coalesce(n.names, 'The workload')
            || CASE v.bound WHEN 'gpu' THEN ' is GPU-bound' WHEN 'cpu' THEN ' is CPU-bound' WHEN 'mixed' THEN ' is held back by both CPU and GPU'
                ELSE ' is held back by neither CPU nor GPU' END
            || CASE WHEN v.device = 'media' THEN ': it waits for the GPU for ' ELSE ': GPU ' || v.device || ' is busy for ' END
            || CASE WHEN v.measured OR v.device = 'media' THEN '' ELSE 'at most ' END || percent_text(v.percent) || ' of ' || duration_text(v.elapsed_ns)
            || CASE WHEN v.bound = 'gpu' THEN CASE WHEN d.has_kernels THEN ', mostly ' || main.words ELSE '' END
                ELSE ', and idle mostly ' || idle.words END || '.'
            || coalesce(' With no idle time it would run ' || CASE WHEN v.measured THEN '' ELSE 'about ' END || number_text(nullif(round(v.max_speedup, 2), 1)) || ' times as fast.', ''),
        CASE WHEN v.device = 'media' THEN 'Nothing recorded the GPU itself, so the time in the media library''s waits stands in for its busy time.'
            WHEN NOT v.measured THEN 'The driver did not record when work starts, so its busy time is all the time that work was outstanding.' END,
        'By phase: ' || p.words || '.',
        CASE WHEN v.bound <> 'gpu' THEN 'The gaps are covered by ' || o.words || '.' END
    ] AS findings,
    [
        CASE WHEN v.startup_ns + v.wind_down_ns > v.elapsed_ns THEN 'Look at the start-up first: `report hotspots` or `report tasks`, with --time-filter.' END,
        CASE WHEN v.bound <> 'gpu' THEN idle.remedy END,
        CASE WHEN v.bound = 'gpu' THEN CASE WHEN d.has_kernels THEN main.remedy
            ELSE 'Give the GPU less to do; work on the CPU side would gain little.' END END
    ] AS advice
FROM gpu_verdict v
JOIN _devices d ON d.timeline = v.timeline AND d.device = v.device
JOIN cause_words main ON main.cause = v.cause
LEFT JOIN cause_words idle ON idle.cause = v.idle_cause
LEFT JOIN _workload_names n ON n.timeline = v.timeline
LEFT JOIN phases p ON p.timeline = v.timeline AND p.device = v.device
LEFT JOIN operators o ON o.timeline = v.timeline AND o.device = v.device
ORDER BY v.timeline, length(v.device), v.device;
