-- The events that were sampled. Reports show one: that of `--event`, else the one that measures CPU time,
-- else cycles, else the most sampled. A hybrid CPU's halves of an event are one event.
CREATE MATERIALIZED VIEW sampled_events AS
SELECT timeline, event, samples, period, cpu_time_ns,
    CASE
        WHEN chosen_event IS NOT NULL THEN chosen_event IN (event, bare_event(event), split_part(event, ':', 2))
        ELSE cpu_time_ns IS NOT NULL OR place = 1
    END AS shown
FROM (
    SELECT timeline, event, sum(samples) AS samples, sum(period) AS period, sum(cpu_time_ns) AS cpu_time_ns,
        row_number() OVER (
            PARTITION BY timeline ORDER BY sum(cpu_time_ns) IS NULL, event NOT LIKE '%cycles%', sum(samples) DESC, event
        ) AS place
    FROM _sample_sums
    GROUP BY timeline, event
)
CROSS JOIN settings
ORDER BY timeline, samples DESC, event;
