-- Where the CPU time goes: the samples taken in each function itself. `percent` weights them by period.
-- `cpi` is cycles per instruction, where both were sampled.
CREATE MATERIALIZED VIEW hotspots AS
SELECT * EXCEPT (weight), 100.0 * weight / nullif(sum(weight) OVER (PARTITION BY timeline), 0) AS percent
FROM (
    SELECT timeline, min(event) FILTER (WHERE shown) AS event, /*{samples_by*/ function, module /*}*/,
        sum(s.samples) FILTER (WHERE shown) AS samples,
        sum(s.cpu_time_ns) FILTER (WHERE shown) AS cpu_time_ns,
        sum(s.period) FILTER (WHERE shown) AS period,
        sum(coalesce(s.cpu_time_ns * is_mixed, s.period)) FILTER (WHERE shown) AS weight,
        1.0 * sum(s.period) FILTER (WHERE bare IN ('cycles', 'cpu-cycles'))
            / nullif(sum(s.period) FILTER (WHERE bare = 'instructions'), 0) AS cpi
    FROM _sample_sums s
    JOIN _event_roles USING (timeline, event)
    GROUP BY timeline, /*{samples_by*/ function, module /*}*/
)
WHERE samples > 0
ORDER BY timeline, percent DESC, /*{samples_by*/ function, module /*}*/;
