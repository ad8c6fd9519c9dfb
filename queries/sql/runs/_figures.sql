-- The figures by which runs are compared. Where `adds_up`, a name that a run lacks counts as 0 there, and `whole` is what it is a share of.
-- `step` is the time that one sample stands for. A function goes by its name alone, without what the compiler adds to its copies.
CREATE MATERIALIZED VIEW _figures AS
WITH of_timelines AS (
    SELECT timeline, 'cpu' AS kind, '' AS name, 'ns' AS unit, CAST(sum(cpu_time_ns) AS DOUBLE) AS value, sum(samples) AS samples FROM hotspots GROUP BY timeline
    UNION ALL
    SELECT s.timeline, 'off-cpu', '', 'ns', sum(s.dur), NULL
    FROM filtered.thread_states s JOIN _workload USING (timeline, tid) WHERE s.state <> 'running' GROUP BY s.timeline
    UNION ALL
    SELECT timeline, 'function', function_key(function, module), CASE WHEN cpu_time_ns IS NULL THEN event ELSE 'ns' END, coalesce(cpu_time_ns, period), samples
    FROM hotspots
    UNION ALL
    SELECT timeline, 'kernel', name, 'ns', sum(dur), NULL FROM filtered.gpu_tasks GROUP BY timeline, name
    UNION ALL
    SELECT timeline, 'task', phase_name(name), 'ns', total_ns, NULL
    FROM (SELECT timeline, name, sum(dur) AS total_ns FROM filtered.tasks WHERE kind = 'task' GROUP BY timeline, name)
    UNION ALL
    SELECT timeline, 'energy', concat_ws(' ', domain, scope, CASE domain WHEN 'rail' THEN name END), 'J', max(joules), NULL
    FROM energy GROUP BY timeline, domain, scope, CASE domain WHEN 'rail' THEN name END
    UNION ALL
    SELECT timeline, 'elapsed', '', 'ns', dur, NULL FROM filtered.timelines
    UNION ALL
    SELECT timeline, 'frame', domain || part, 'ns', CASE part WHEN ' p50' THEN p50_ns ELSE p99_ns END, NULL FROM frame_rates, (VALUES (' p50'), (' p99')) parts (part)
    UNION ALL
    SELECT timeline, 'io', device || part, 'ns', CASE part WHEN ' p50' THEN p50_ns ELSE p99_ns END, NULL FROM io_devices, (VALUES (' p50'), (' p99')) parts (part)
),
of_runs AS (
    SELECT r.run, r.cohort, r.labels, kind, name, unit, kind IN ('function', 'kernel', 'task') AS adds_up,
        CASE WHEN kind IN ('elapsed', 'frame', 'io') THEN max(value) ELSE sum(value) END AS value, sum(value) / sum(samples) AS step
    FROM of_timelines JOIN _runs r USING (timeline)
    WHERE value IS NOT NULL
    GROUP BY r.run, r.cohort, r.labels, kind, name, unit
)
SELECT *,
    CASE
        WHEN kind = 'task' THEN max(value) OVER (PARTITION BY run, kind)
        WHEN adds_up THEN sum(value) OVER (PARTITION BY run, kind, unit)
        ELSE value
    END AS whole
FROM of_runs;
