-- The one pass over the samples that `hotspots` needs. It groups by number, which is much faster than by name.
CREATE MATERIALIZED VIEW _sample_sums AS
SELECT timeline, event_name(event) AS event, /*{samples_by*/ function, module /*}*/, samples, cpu_time_ns, period
FROM (
    SELECT timeline, event, /*{samples_by*/ source, function_id /*}*/, count(*) AS samples, sum(dur) AS cpu_time_ns, sum(period) AS period
    FROM (SELECT *, location >> 32 AS function_id FROM filtered.samples)
    GROUP BY timeline, event, /*{samples_by*/ source, function_id /*}*/
) sums
/*{unless samples_by*/ JOIN functions USING (timeline, source, function_id) /*}*/;
