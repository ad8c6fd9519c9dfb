-- One row per run, with a column for each label if there are many runs. `elapsed_ns` is that of its longest timeline.
CREATE MATERIALIZED VIEW runs AS
SELECT t.run, to_timestamp_nanos(t.utc_start_ns) AS start, t.elapsed_ns, t.host, p.cpu, p.cpus, p.kernel, p.gpu
FROM (
    SELECT r.run, min(r.utc_start_ns) AS utc_start_ns, max(t.dur) AS elapsed_ns, min(t.host) AS host
    FROM _runs r
    JOIN timelines t ON t.timeline = r.timeline
    GROUP BY r.run
) t
LEFT JOIN (
    SELECT r.run, min(text) FILTER (WHERE name = 'cpu') AS cpu, CAST(max(value) FILTER (WHERE name = 'cpus') AS BIGINT) AS cpus,
        min(text) FILTER (WHERE name = 'kernel') AS kernel, min(text) FILTER (WHERE name = 'gpu') AS gpu
    FROM _runs r
    JOIN metrics m ON m.timeline = r.timeline AND m.section = 'platform'
    GROUP BY r.run
) p ON p.run = t.run
ORDER BY t.run;
