-- What the timeline's panels add up. `shape` says how a bin is read: `load` has its mean and its peak, `rate` only its mean, and a
-- `level` is not known where nothing covers it.
CREATE VIEW _chart_parts AS
SELECT timeline, 1 AS place, 'CPU use' AS panel, 'CPUs' AS unit, 'load' AS shape, series, piece['ts'] AS ts, piece['dur'] AS dur, 1.0 AS value
FROM (
    SELECT r.timeline, CASE WHEN w.tid IS NULL THEN 'others' ELSE 'workload' END AS series, unnest(r.spans) AS piece
    FROM _running r
    LEFT JOIN _workload w ON w.timeline = r.timeline AND w.tid = r.tid
)
UNION ALL
SELECT timeline, 2, 'GPU engines', '%', 'load', 'GPU ' || device || CASE WHEN engine ~ '^[0-9]+$' THEN ' stream ' ELSE ' ' END || engine, piece['ts'], piece['dur'], 100.0
FROM (SELECT timeline, device, engine, unnest(span_set(ts, dur)) AS piece FROM filtered.gpu_tasks GROUP BY timeline, device, engine)
UNION ALL
SELECT timeline, 3, 'GPU queue depth', 'tasks', 'load', 'GPU ' || device, submit_ts, ts + dur - submit_ts, 1.0 FROM filtered.gpu_tasks
UNION ALL
SELECT timeline, 4, 'Media tasks', 'threads', 'load', stage, piece['ts'], piece['dur'], 1.0
FROM (SELECT timeline, stage, unnest(span_set(ts, dur)) AS piece FROM _media_tasks WHERE stage IS NOT NULL GROUP BY timeline, stage, tid)
UNION ALL
SELECT timeline, 5, 'Disk queue', 'requests', 'load', device, ts, dur, 1.0 FROM filtered.io_requests
UNION ALL
SELECT timeline, 6, 'Disk throughput', 'B/s', 'rate', device || ' ' || op, ts, greatest(dur, 1), 1e9 * bytes / greatest(latency_ns, 1)
FROM filtered.io_requests WHERE op IN ('read', 'write')
UNION ALL
SELECT timeline, 7, 'Interrupts', '/s', 'rate', kind, ts, 1, 1e9 FROM filtered.interrupts
UNION ALL
SELECT timeline, 8, 'Idle states', 'CPUs', 'rate', 'state ' || state, ts, dur, 1.0 FROM filtered.power_states WHERE kind = 'idle'
UNION ALL
SELECT timeline, 9, 'Frequency', 'MHz', 'level', scope, ts, dur, TRY_CAST(state AS DOUBLE) / 1000 FROM filtered.power_states WHERE kind = 'frequency'
UNION ALL
SELECT timeline, 10, 'Power', 'W', 'level', concat_ws(' ', nullif(scope, ''), name), ts, dur, watts FROM _power_pieces
UNION ALL
SELECT timeline, 11, name, coalesce(unit, ''), 'level', concat_ws(' ', scope, 'pid ' || pid, 'tid ' || tid), ts, greatest(dur, 1), value
FROM filtered.counters WHERE kind = 'level' AND coalesce(measure, '') NOT IN ('power', 'frequency')
UNION ALL
SELECT timeline, 11, name, coalesce(unit, '') || '/s', 'level', concat_ws(' ', scope, 'pid ' || pid, 'tid ' || tid), ts, dur, 1e9 * amount / dur
FROM _counter_steps WHERE dur > 0 AND coalesce(measure, '') <> 'power';
