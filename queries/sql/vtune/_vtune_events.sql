-- `-report hw-events`, with a row for each event. Each event becomes a column when it is printed.
CREATE VIEW _vtune_events AS
SELECT timeline, /*{samples_by*/ function, module /*}*/, event, sum(period) AS period
FROM _sample_sums
GROUP BY timeline, /*{samples_by*/ function, module /*}*/, event
ORDER BY timeline, period DESC, /*{samples_by*/ function, module /*}*/;
