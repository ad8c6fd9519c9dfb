-- The one pass over the samples that `hotspots` needs.
CREATE MATERIALIZED VIEW _sample_sums AS
SELECT timeline, event_name(event) AS event, /*{samples_by*/ function, module /*}*/,
    count(*) AS samples, sum(dur) AS cpu_time_ns, sum(period) AS period
FROM filtered.samples
GROUP BY timeline, samples.event, /*{samples_by*/ function, module /*}*/;
