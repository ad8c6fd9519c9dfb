-- Each frame of a VPL perf log, from the start of the call that submits it to the end of the last routine with its id.
-- A sync is not used for this: a late one reports the id of another job.
CREATE MATERIALIZED VIEW media_frames AS
WITH submits AS (
    SELECT timeline, pid, stage, job, ts, coalesce(lead(ts) OVER (PARTITION BY timeline, pid, job ORDER BY ts), 9223372036854775807) AS next_ts
    FROM _media_tasks
    WHERE is_call AND role <> 'wait' AND job > 0
)
SELECT s.timeline, s.stage, s.job, s.ts, s.ts - min(o.origin) AS start_ns, max(r.ts + r.dur) - s.ts AS latency_ns
FROM submits s
JOIN (SELECT * FROM _media_tasks WHERE name = 'SchedulerRoutine') r
    ON r.timeline = s.timeline AND coalesce(r.pid, 0) = coalesce(s.pid, 0) AND r.job = s.job AND s.ts <= r.ts AND r.ts < s.next_ts
JOIN (SELECT timeline, origin FROM _recorded) o ON o.timeline = s.timeline
GROUP BY s.timeline, s.pid, s.stage, s.job, s.ts
ORDER BY s.timeline, latency_ns DESC, s.ts, s.pid, s.stage, s.job;
