-- The slow frames of the domain with the most of them, and what they spend their extra time in.
CREATE MATERIALIZED VIEW _frame_findings AS
SELECT t.timeline,
    [
        coalesce(number_text(r.slow) || ' of ' || number_text(r.frames) || ' frames of ' || short_name(r.domain)
            || CASE WHEN r.slow = 1 THEN ' is' ELSE ' are' END || ' slow; the longest takes ' || duration_text(r.max_ns) || '.',
            'There are no frames here. Mark them with ITT, asynchronous trace markers or an interval CSV without thread ids.'),
        CASE WHEN h.extra_ns > 0 THEN 'A slow frame spends ' || duration_text(h.slow_ns) || ' in ' || short_name(h.function)
            || coalesce(', against ' || duration_text(h.other_ns) || ' in the others', '') || '.' END
    ] AS findings,
    [CAST(NULL AS VARCHAR)] AS advice
FROM _recorded t
LEFT JOIN (SELECT *, row_number() OVER (PARTITION BY timeline ORDER BY slow DESC, frames DESC, domain) AS place FROM frame_rates) r
    ON r.timeline = t.timeline AND r.place = 1
LEFT JOIN (SELECT *, row_number() OVER (PARTITION BY timeline, domain ORDER BY extra_ns DESC, function) AS place FROM frame_hotspots) h
    ON h.timeline = r.timeline AND h.domain = r.domain AND h.place = 1;
