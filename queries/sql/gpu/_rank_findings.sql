-- The communication that compute does not hide, and the rank that keeps the others waiting longest.
CREATE MATERIALIZED VIEW _rank_findings AS
SELECT timeline,
    [
        'Compute does not hide ' || duration_text(exposed_ns) || ' of the ' || duration_text(collective_ns) || ' that '
            || coalesce('rank ' || rank, 'GPU ' || device) || ' spends in collectives.',
        CASE WHEN place = 1 AND kept_waiting_ns > 0 THEN 'Rank ' || rank || ' is the one that the others wait for most: it comes last to '
            || number_text(came_last) || ' of ' || number_text(collectives) || ' collectives, and keeps them waiting for '
            || duration_text(kept_waiting_ns) || '.' END
    ] AS findings,
    [CAST(NULL AS VARCHAR)] AS advice
FROM (SELECT *, row_number() OVER (PARTITION BY run ORDER BY kept_waiting_ns DESC NULLS LAST, rank) AS place FROM gpu_ranks JOIN _runs USING (timeline))
ORDER BY timeline, length(device), device;
