-- Names the hottest line of the chosen function.
CREATE MATERIALIZED VIEW _source_findings AS
WITH hottest AS (
    SELECT timeline, first_value(file ORDER BY percent DESC, line) AS file, first_value(line ORDER BY percent DESC, line) AS line,
        max(percent) AS percent
    FROM function_lines
    GROUP BY timeline
)
SELECT c.timeline,
    [coalesce(c.refusal,
        'Line ' || h.line || ' of ' || h.file || ' has ' || percent_text(h.percent) || ' of the samples in ' || short_name(c.function) || '.',
        short_name(c.function) || CASE WHEN h.timeline IS NULL THEN ' has no samples of its own.' ELSE ' has no line information.' END)
    ] AS findings,
    [CASE WHEN h.timeline IS NOT NULL AND h.line IS NULL THEN 'Build with -g, and import the perf.data with --search-dir pointing at the debug information.' END] AS advice
FROM _function_choice c
LEFT JOIN hottest h ON h.timeline = c.timeline;
