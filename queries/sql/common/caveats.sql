-- What may make figures wrong or incomplete: lost and damaged data, missing names, and sources that are not linked.
CREATE MATERIALIZED VIEW caveats AS
SELECT timeline, source, kind, text
FROM (
    SELECT d.timeline, d.source, d.kind, split_part(s.path, '/', -1) || ': ' || d.message || '.' AS text, d.count,
        row_number() OVER (PARTITION BY d.source, d.kind ORDER BY d.count DESC, d.message) AS place
    FROM chosen.diagnostics d
    JOIN sources s ON s.source = d.source
    -- Every trace cuts some intervals at its edges, and most profiles have a stray sample with no name.
    WHERE d.kind <> 'unpaired' AND d.message NOT LIKE '% for 0._ \% of the samples: %'
    UNION ALL
    SELECT timeline, source, 'unaligned', split_part(path, '/', -1) || ' has a timeline of its own, so figures across sources leave it out: '
        || CASE
            WHEN host IS NULL AND link <> '--offset' AND hosts > 0 THEN 'it names no host, and the result has several. Import it again with --host.'
            ELSE 'nothing recorded ties its clock (' || clock || ') to the others. Import it again with --clock if it was '
                || 'on one of theirs, or with --offset; next time, give perf -k monotonic_raw and trace-cmd -C mono_raw.'
        END, 0, 1
    FROM (SELECT s.*, count(host) OVER (PARTITION BY r.run) AS hosts FROM chosen.sources s JOIN _runs r ON r.timeline = s.timeline)
    WHERE NOT aligned
)
WHERE place <= 3
ORDER BY timeline, source, kind, count DESC, text;
