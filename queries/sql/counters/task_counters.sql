-- Each counter during each of the user's tasks and frames. A thread's counter counts in that thread's tasks, and in frames.
-- A sensor that averages counts only where its whole window is in the task.
CREATE MATERIALIZED VIEW task_counters AS
WITH named AS (
    SELECT timeline, name, tid, span_set(ts, dur) AS spans FROM filtered.tasks WHERE role = 'annotation' GROUP BY timeline, name, tid
),
-- For counters of no thread, the time in which any thread is in the task.
pieces AS (
    SELECT timeline, name, tid, is_global, piece['ts'] AS ts, piece['dur'] AS dur
    FROM (
        SELECT timeline, name, tid, false AS is_global, unnest(spans) AS piece FROM named
        UNION ALL
        SELECT timeline, name, NULL, true, unnest(span_merge(spans)) FROM named GROUP BY timeline, name
    )
)
SELECT c.*, 1e9 * c.total / nullif(t.total_ns, 0) AS per_s
FROM (
    SELECT p.timeline, p.name AS task, c.name, c.scope, c.unit,
        sum(c.amount * CASE WHEN c.dur = 0 THEN 1 ELSE 1.0 * overlap_ns(c.ts, c.dur, p.ts, p.dur) / c.dur END) AS total,
        sum(c.level * greatest(overlap_ns(c.ts, c.dur, p.ts, p.dur), 1)) / sum(greatest(overlap_ns(c.ts, c.dur, p.ts, p.dur), 1)) AS mean,
        min(c.level) AS min, max(c.level) AS max
    FROM pieces p
    JOIN (SELECT *, ts + greatest(dur, 1) AS end_ts FROM _counter_parts) c ON c.timeline = p.timeline AND c.ts < p.ts + p.dur AND p.ts < c.end_ts
    WHERE CASE WHEN c.tid IS NULL THEN p.is_global ELSE NOT p.is_global AND coalesce(p.tid = c.tid, true) END
        AND coalesce(c.ts - c.averaged_ns >= p.ts, true)
    GROUP BY p.timeline, p.name, c.name, c.scope, c.unit
) c
JOIN (SELECT timeline, name, sum(dur) AS total_ns FROM pieces WHERE is_global GROUP BY timeline, name) t ON t.timeline = c.timeline AND t.name = c.task
ORDER BY c.timeline, t.total_ns DESC, c.task, c.name, c.scope, c.unit;
