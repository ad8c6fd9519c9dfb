-- A collective ends for all ranks at once, so the rank with the least time in them is the one that comes last.
CREATE MATERIALIZED VIEW _rank_findings AS
SELECT timeline,
    [
        'Compute does not hide ' || duration_text(exposed_ns) || ' of the ' || duration_text(collective_ns) || ' that '
            || coalesce('rank ' || rank, 'GPU ' || device) || ' spends in collectives.',
        CASE WHEN place = 1 AND is_one_job AND 20 * (most_ns - collective_ns) >= most_ns THEN 'Rank ' || rank
            || ' is the one that the others wait for: it spends ' || duration_text(collective_ns) || ' in collectives, and they up to '
            || duration_text(most_ns) || '.' END
    ] AS findings,
    [CAST(NULL AS VARCHAR)] AS advice
FROM (
    SELECT *, row_number() OVER (ORDER BY collective_ns, rank) AS place, max(collective_ns) OVER () AS most_ns,
        min(collectives) OVER () = max(collectives) OVER () AND min(rank) OVER () < max(rank) OVER () AS is_one_job
    FROM gpu_ranks
)
ORDER BY rank;
