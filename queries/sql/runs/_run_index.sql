-- Each run with its verdicts and its top hotspot, for the page that lists a lake.
CREATE MATERIALIZED VIEW _run_index AS
SELECT r.run, r.elapsed_ns, v.gpu, v.io, h.function, h.percent, r.host
FROM runs r
LEFT JOIN (
    SELECT run, string_agg(verdict, ', ' ORDER BY name, verdict) FILTER (WHERE name <> 'I/O') AS gpu, string_agg(verdict, ', ' ORDER BY name, verdict) FILTER (WHERE name = 'I/O') AS io
    FROM _verdicts
    GROUP BY run
) v ON v.run = r.run
LEFT JOIN (
    SELECT run, first_value(function ORDER BY period DESC, function) AS function, first_value(percent ORDER BY period DESC, function) AS percent
    FROM hotspots JOIN _runs USING (timeline)
    GROUP BY run
) h ON h.run = r.run
ORDER BY r.run;
