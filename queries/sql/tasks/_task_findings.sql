-- Names the task with the most time.
CREATE MATERIALIZED VIEW _task_findings AS
SELECT timeline,
    [
        short_name(name) || ' takes the most time: ' || duration_text(total_ns)
            || CASE WHEN count = 1 THEN '.' ELSE ' in ' || number_text(count) || ' runs, of which the longest is ' || duration_text(max_ns) || '.' END
    ] AS findings,
    [
        CASE WHEN count >= 10 AND max_ns > 5 * (total_ns / count) THEN 'Its longest run is far from its mean; with scheduler events, `report latency` says why.' END,
        'With samples of the same run, `report hotspots --group-by task,function` shows what each task spends its time on.'
    ] AS advice
FROM (
    SELECT timeline, max(total_ns) AS total_ns, first_value(name ORDER BY total_ns DESC, name) AS name,
        first_value(count ORDER BY total_ns DESC, name) AS count, first_value(max_ns ORDER BY total_ns DESC, name) AS max_ns
    FROM task_totals
    GROUP BY timeline
);
