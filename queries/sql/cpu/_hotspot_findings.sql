-- Says which function is hottest, and whether the profile is flat.
CREATE MATERIALIZED VIEW _hotspot_findings AS
WITH leading AS (
    SELECT timeline, count(*) AS functions, sum(cpu_time_ns) AS cpu_time_ns, min(event) AS event, max(percent) AS percent,
        first_value(function ORDER BY percent DESC, function) AS function,
        first_value(module ORDER BY percent DESC, function, module) AS module,
        sum(percent) FILTER (WHERE function = '[unknown]') AS unnamed_percent
    FROM hotspots
    GROUP BY timeline
),
recorded AS (
    SELECT timeline, string_agg(event, ', ' ORDER BY samples DESC, event) AS events,
        string_agg(event, ', ' ORDER BY samples DESC, event) FILTER (WHERE NOT shown) AS others
    FROM sampled_events
    GROUP BY timeline
)
SELECT r.timeline,
    [
        CASE
            WHEN l.timeline IS NULL THEN 'No event has that name. The samples are of ' || r.events || '.'
            WHEN l.function = '[unknown]' THEN 'The top hotspot is code with no name in ' || l.module
            ELSE 'The top hotspot is ' || short_name(l.function) || ' in ' || l.module
        END || coalesce(': ' || percent_text(l.percent) || ' of ' || coalesce(duration_text(l.cpu_time_ns) || ' of CPU time', l.event) || '.', '')
    ] AS findings,
    [
        CASE WHEN l.unnamed_percent >= 50 THEN 'Give the profile its symbols first: import it again with --search-dir or --kallsyms.' END,
        CASE
            WHEN l.percent < 5 THEN 'No function stands out. `report top-down` and `--group-by module` show which part of the program is costly.'
            WHEN l.function <> '[unknown]' THEN 'For a hotspot, `report callers FUNCTION` shows who calls it, and `report source FUNCTION` its hot lines.'
        END,
        CASE WHEN l.timeline IS NOT NULL THEN '--event shows the other events: ' || r.others || '.' END
    ] AS advice
FROM recorded r
LEFT JOIN leading l ON l.timeline = r.timeline;
