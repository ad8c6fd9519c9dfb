-- Says how deep most of the time reaches, and whether the stacks can be trusted.
CREATE MATERIALIZED VIEW _top_down_findings AS
WITH hot_path AS (
    SELECT timeline, last_value(function ORDER BY depth) AS function, last_value(percent ORDER BY depth) AS percent
    FROM top_down
    WHERE percent > 50 AND function <> '[unknown]'
    GROUP BY timeline
),
quality AS (
    SELECT timeline, 100.0 * sum(samples) FILTER (WHERE truncated) / sum(samples) AS truncated_percent,
        max(cardinality(locations)) AS deepest
    FROM _weighted_stacks
    GROUP BY timeline
)
SELECT q.timeline,
    [
        CASE
            WHEN q.deepest = 1 THEN 'The samples have no stacks, so the tree is flat.'
            ELSE coalesce(percent_text(h.percent) || ' of the profile is in or under ' || short_name(h.function) || '; below it, no one call has half.',
                'No one path of calls holds half of the profile.')
        END,
        CASE WHEN q.truncated_percent >= 0.5 THEN percent_text(q.truncated_percent)
            || ' of the stacks are truncated; the last frame of each stands at the top of the tree.' END
    ] AS findings,
    [
        CASE WHEN q.deepest = 1 THEN 'Record with `perf record -g`, or with `--call-graph dwarf` for code without frame pointers.' END,
        CASE WHEN q.truncated_percent >= 10 THEN 'For whole stacks, give --search-dir every module on them; record with a larger size in '
            || '`--call-graph dwarf,SIZE`, or raise kernel.perf_event_max_stack.' END,
        CASE WHEN q.deepest > 1 THEN '`--min-percent 0.1` shows smaller branches; `report callers FUNCTION` looks from one function outwards.' END
    ] AS advice
FROM quality q
LEFT JOIN hot_path h ON h.timeline = q.timeline;
