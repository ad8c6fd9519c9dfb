-- The battery's drain, the time suspended, and the wakelock that was held longest.
CREATE MATERIALIZED VIEW _sleep_findings AS
SELECT t.timeline,
    [
        CASE
            WHEN b.drained_mah > 0 THEN 'The battery loses ' || number_text(b.drained_mah) || ' mAh in ' || duration_text(b.elapsed_ns) || '.'
            WHEN b.drained_mah < 0 THEN 'The battery is charging, so its drain cannot be told.'
            WHEN b.drained_mah = 0 THEN 'The battery''s charge counter does not move in ' || duration_text(b.elapsed_ns) || ', so its drain cannot be told.'
        END,
        'The system is suspended for ' || duration_text(s.total_ns) || ', ' || percent_text(s.percent) || ' of the time.',
        short_name(w.name) || ' keeps it awake the longest: ' || duration_text(w.total_ns) || ', ' || percent_text(w.percent) || ' of the time.'
    ] AS findings,
    [CASE WHEN w.alone_ns * 2 > w.total_ns THEN 'Release ' || short_name(w.name) || ' sooner: for ' || duration_text(w.alone_ns) || ' it is the only wakelock held.' END] AS advice
FROM chosen.timelines t
LEFT JOIN battery b ON b.timeline = t.timeline
LEFT JOIN suspends s ON s.timeline = t.timeline
LEFT JOIN (
    SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY timeline ORDER BY total_ns DESC, name) AS place FROM wakelocks) WHERE place = 1
) w ON w.timeline = t.timeline;
