-- How much the package sleeps, and what wakes the cores.
CREATE MATERIALIZED VIEW _idle_findings AS
WITH packages AS (
    SELECT timeline, avg(percent) AS percent
    FROM (SELECT timeline, sum(percent) AS percent FROM idle_residency WHERE basis = 'hardware' AND state LIKE 'PC%' AND state <> 'PC0' GROUP BY timeline, scope)
    GROUP BY timeline
),
causes AS (
    SELECT timeline, sum(per_s) AS per_s, first_value(cause ORDER BY per_s DESC, cause) AS cause, 100.0 * max(per_s) / nullif(sum(per_s), 0) AS percent
    FROM (SELECT timeline, cause, sum(per_s) AS per_s FROM wakeups GROUP BY timeline, cause)
    GROUP BY timeline
)
SELECT r.timeline,
    [
        'The package sleeps for ' || percent_text(p.percent) || ' of the time.',
        'CPUs wake from idle ' || number_text(round(c.per_s)) || ' times a second'
            || CASE WHEN lower(c.cause) = 'unknown' THEN '' ELSE '; the main cause is ' || c.cause || ', with ' || percent_text(c.percent) END || '.'
    ] AS findings,
    [CASE WHEN c.per_s > 0 THEN 'With a trace of the irq and power events, `report system-overview` names the handlers that keep CPUs awake.' END] AS advice
FROM _recorded r
LEFT JOIN packages p ON p.timeline = r.timeline
LEFT JOIN causes c ON c.timeline = r.timeline;
