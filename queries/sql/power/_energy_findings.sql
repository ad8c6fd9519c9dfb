-- The main sensor's energy, the phase with the most of it, and the phases of which it cannot speak.
CREATE MATERIALIZED VIEW _energy_findings AS
WITH phases AS (
    SELECT p.timeline, first_value(p.name ORDER BY p.joules DESC NULLS LAST, p.name) AS name, max(p.joules) AS joules,
        first_value(p.mean_watts ORDER BY p.joules DESC NULLS LAST, p.name) AS mean_watts,
        array_to_string(array_slice(array_agg(short_name(p.name) ORDER BY p.total_ns DESC, p.name) FILTER (WHERE p.joules IS NULL), 1, 5), ', ') AS short
    FROM phase_energy p
    JOIN _main_sensors s ON s.timeline = p.timeline AND s.domain = p.domain AND s.scope = coalesce(p.scope, '') AND s.name = p.sensor
    GROUP BY p.timeline
)
SELECT s.timeline,
    [
        CASE WHEN s.domain = 'rail' AND r.rails > 1
            THEN 'The ' || r.rails || ' power rails use ' || number_text(r.joules) || ' J together. ' || coalesce(nullif(s.scope, ''), s.name) || ' uses the most, '
            ELSE 'The ' || s.domain || coalesce(' (' || nullif(s.scope, '') || ')', '') || ' uses '
        END || number_text(s.joules) || ' J in '
            || duration_text(s.elapsed_ns) || ': ' || number_text(s.mean_watts) || ' W on average.',
        'Of the phases long enough to tell, ' || short_name(p.name) || ' uses the most' || CASE s.domain WHEN 'rail' THEN ' of that rail' ELSE '' END || ': ' || number_text(p.joules) || ' J, at ' || number_text(p.mean_watts) || ' W.',
        'The sensor is read too seldom, or averages too long, to give a figure for ' || nullif(p.short, '') || '.',
        CASE WHEN p.timeline IS NULL AND t.timeline IS NOT NULL THEN 'No power reading falls in any task. If its log is in local time, import it with --zone.' END
    ] AS findings,
    [CAST(NULL AS VARCHAR)] AS advice
FROM _main_sensors s
LEFT JOIN (SELECT timeline, count(*) AS rails, sum(joules) AS joules FROM energy WHERE domain = 'rail' GROUP BY timeline) r ON r.timeline = s.timeline
LEFT JOIN phases p ON p.timeline = s.timeline
LEFT JOIN (SELECT DISTINCT timeline FROM _phases) t ON t.timeline = s.timeline;
