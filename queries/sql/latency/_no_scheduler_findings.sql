-- Says so where there are tasks, but nothing to explain them with.
CREATE MATERIALIZED VIEW _no_scheduler_findings AS
SELECT timeline,
    ['These tasks have no scheduler events on their timeline, so their time cannot be split.'] AS findings,
    ['Record the same run with `trace-cmd record -e sched -e block -e irq -C mono_raw`, and import that too.'] AS advice
FROM _recorded
WHERE span_length(scheduler) = 0 AND timeline IN (SELECT timeline FROM filtered.tasks);
