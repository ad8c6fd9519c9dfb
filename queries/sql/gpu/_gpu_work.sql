-- GPU tasks with their owner's process, and `since`, from when the driver had them.
CREATE VIEW _gpu_work AS
SELECT g.timeline, g.ts, g.dur, g.submit_ts, g.handed_ts, g.device, g.engine, g.kind, g.name, g.measured, g.tid,
    coalesce(g.pid, t.pid, t.leader) AS pid, coalesce(t.process, t.thread) AS process, least(g.submit_ts, g.ts) AS since
FROM filtered.gpu_tasks g
LEFT JOIN _threads t ON t.timeline = g.timeline AND t.tid = g.tid;
