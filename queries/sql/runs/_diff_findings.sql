-- The largest changes, a change of verdict, and what makes the comparison doubtful.
CREATE MATERIALIZED VIEW _diff_findings AS
WITH sentences AS (
    SELECT array_position(['elapsed', 'function', 'kernel', 'task', 'frame', 'io', 'energy', 'off-cpu', 'cpu', 'total'], CAST(kind AS VARCHAR)) AS place,
        row_number() OVER (PARTITION BY kind ORDER BY abs(change) DESC, name) AS rank,
        figure_name(kind, name) || CASE WHEN change > 0 THEN ' rises' ELSE ' falls' END
            || coalesce(' by ' || percent_text(abs(change_percent)), '') || ', from ' || figure_text(before, unit) || ' to ' || figure_text(after, unit) || '.' AS text
    FROM changes
    WHERE verdict <> 'same' AND kind <> 'total'
    UNION ALL
    SELECT 0, 1, 'The verdict for ' || name || ' changes from ' || before || ' to ' || after || '.' FROM verdict_changes WHERE is_changed
),
sides AS (
    SELECT DISTINCT c.cohort, r.run, unnest(['CPU', 'number of CPUs', 'GPU', 'kernel']) AS fact, unnest([r.cpu, CAST(r.cpus AS VARCHAR), r.gpu, r.kernel]) AS value
    FROM runs r
    JOIN _runs c ON c.run = r.run
),
hardware AS (
    SELECT string_agg('the ' || fact || ' (' || values || ')', ', ' ORDER BY fact) AS differences
    FROM (SELECT fact, string_agg(value, ' and ' ORDER BY value) AS values FROM (SELECT DISTINCT fact, value FROM sides) GROUP BY fact HAVING count(value) > 1)
)
SELECT CAST(NULL AS BIGINT) AS timeline,
    array_prepend('The runs differ in ' || h.differences || ', so a change need not be the code''s.', coalesce(s.texts, [
        CASE WHEN c.figures = 0 THEN 'The two sides have no figure in common.' ELSE 'Nothing changed by more than the noise.' END
    ])) AS findings,
    [CASE WHEN c.repeated = 0 THEN 'With one run on each side, the noise from run to run is not known. Record each side five times or more.' END] AS advice
FROM (SELECT array_agg(text ORDER BY place, rank) AS texts FROM sentences WHERE rank <= 2) s
CROSS JOIN hardware h
CROSS JOIN (SELECT count(*) AS figures, count(*) FILTER (WHERE basis = 'repeats') AS repeated FROM changes) c;
