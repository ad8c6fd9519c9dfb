-- Names the longest wait.
CREATE MATERIALIZED VIEW _off_cpu_findings AS
SELECT timeline,
    [
        'The threads of ' || names || ' spend ' || duration_text(total_ns) || ' off the CPU in all. The largest part, '
            || percent_text(percent) || ', is ' || coalesce(thread, 'a thread') || ' ' || state || coalesce(' in ' || stack, '') || '.'
    ] AS findings,
    [
        CASE WHEN stack IS NULL THEN 'For stacks, record with `perf record -g --switch-events -e cpu-clock -e context-switches/period=1/`.' END,
        CASE state
            WHEN 'runnable' THEN 'Runnable threads wait for a CPU: run fewer threads, or see `report system-overview` for what else runs.'
            WHEN 'blocked' THEN 'Blocked threads mostly wait for a disk: see `report disk-io`.'
            ELSE 'A thread with nothing to do sleeps too; `--filter thread=NAME` keeps to the one that holds the run up.'
        END
    ] AS advice
FROM (
    SELECT * EXCEPT (total_ns), sum(total_ns) OVER (PARTITION BY timeline) AS total_ns,
        row_number() OVER (PARTITION BY timeline ORDER BY percent DESC, thread, state, stack) AS place
    FROM off_cpu
)
JOIN _workload_names USING (timeline)
WHERE place = 1;
