-- Every interval, on a track: that of a thread (`tid`), or one of a `folder` of tracks.
CREATE VIEW _export_slices AS
SELECT timeline, CASE WHEN tid IS NULL THEN 'Frames and spans' ELSE '' END AS folder, CASE WHEN tid IS NULL THEN coalesce(domain, name) ELSE '' END AS track,
    tid, name, coalesce(domain, role) AS category, ts, dur
FROM filtered.tasks
UNION ALL
SELECT timeline, '', 'state', tid, state, 'thread_state', ts, dur FROM filtered.thread_states WHERE state <> 'sleeping'
UNION ALL
SELECT s.timeline, 'CPUs', 'cpu' || s.cpu, NULL, coalesce(t.thread, 'tid ' || s.tid), 'sched', s.ts, s.dur
FROM filtered.thread_states s
LEFT JOIN _threads t ON t.timeline = s.timeline AND t.tid = s.tid
WHERE s.cpu IS NOT NULL
UNION ALL
SELECT timeline, 'GPU ' || device, engine, NULL, name, kind, ts, dur FROM filtered.gpu_tasks
UNION ALL
SELECT timeline, 'GPU ' || device, 'bound by', NULL, cause, 'gpu_state', ts, dur FROM gpu_states WHERE NOT is_busy AND cause <> 'launch'
UNION ALL
SELECT timeline, 'Disks', device, NULL, op, 'io', ts, dur FROM filtered.io_requests
UNION ALL
SELECT timeline, 'Interrupts', 'cpu' || cpu, NULL, name, 'irq', ts, dur FROM filtered.interrupts
UNION ALL
SELECT timeline, 'Power', scope || ' ' || kind, NULL, state, kind, ts, dur FROM filtered.power_states;
