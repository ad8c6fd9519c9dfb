-- Says how busy the machine is, with what, and what breaks its sleep.
CREATE MATERIALIZED VIEW _system_findings AS
WITH load AS (
    SELECT timeline, count(*) AS cpus, sum(percent) / count(*) AS percent, max(percent) AS highest, sum(switches_per_s) AS switches_per_s FROM cpu_use GROUP BY timeline
),
processes AS (
    SELECT timeline, first_value(coalesce(process, 'pid ' || pid) ORDER BY percent DESC NULLS LAST, pid) AS process, max(percent) AS percent,
        sum(running_ns) AS running_ns, sum(runnable_ns) AS runnable_ns, max(max_delay_ns) AS max_delay_ns
    FROM process_use
    GROUP BY timeline
),
handlers AS (
    SELECT timeline, sum(per_s) AS per_s, first_value(name ORDER BY total_ns DESC, name) AS name, max(total_ns) AS total_ns FROM irq_totals GROUP BY timeline
),
sleep AS (
    SELECT timeline, sum(per_s) AS per_s, sum(percent) FILTER (WHERE cause = 'unknown') AS unknown_percent,
        first_value(handler ORDER BY wakeups DESC, handler) FILTER (WHERE handler NOT LIKE '[%') AS handler,
        max(percent) FILTER (WHERE handler NOT LIKE '[%') AS percent
    FROM sleep_costs
    GROUP BY timeline
)
SELECT r.timeline,
    [
        'The ' || l.cpus || ' CPUs are ' || percent_text(l.percent) || ' busy over ' || duration_text(span_length(r.scheduler)) || ', with '
            || number_text(round(l.switches_per_s)) || ' context switches a second. ' || p.process || ' has ' || percent_text(p.percent) || ' of the CPU time.',
        'Threads wait ' || duration_text(p.runnable_ns) || ' for a CPU in all; the longest wait is ' || duration_text(p.max_delay_ns) || '.',
        'Interrupt handlers run ' || number_text(round(h.per_s)) || ' times a second; ' || h.name || ' takes the most time, ' || duration_text(h.total_ns) || '.',
        'CPUs wake from idle ' || number_text(round(s.per_s)) || ' times a second'
            || coalesce('; the handler that costs the most sleep is ' || s.handler || ', with ' || percent_text(s.percent) || ' of the wakeups', '') || '.'
    ] AS findings,
    [
        CASE WHEN 2 * p.runnable_ns > p.running_ns THEN 'Threads queue for the CPUs: run fewer at once, or check their affinity.' END,
        CASE WHEN l.highest >= 90 AND l.percent < 60 THEN 'One CPU is full while others are not; `report hotspots --group-by cpu,thread` shows what is on it.' END,
        CASE WHEN s.percent >= 20 THEN 'To let the CPUs sleep longer, make ' || s.handler || ' fire less often: coalesce its interrupts, or lengthen the timers behind it.' END,
        CASE WHEN s.unknown_percent >= 20 THEN 'To know the cause of every wakeup, also record the irq and irq_vectors events.' END
    ] AS advice
FROM _recorded r
LEFT JOIN load l ON l.timeline = r.timeline
LEFT JOIN processes p ON p.timeline = r.timeline
LEFT JOIN handlers h ON h.timeline = r.timeline
LEFT JOIN sleep s ON s.timeline = r.timeline;
