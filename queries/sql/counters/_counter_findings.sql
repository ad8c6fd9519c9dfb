-- Names the counters that were reset, since their totals lack what was counted then.
CREATE MATERIALIZED VIEW _counter_findings AS
SELECT timeline,
    [
        number_text(sum(readings)) || ' readings of ' || number_text(count(*)) || CASE WHEN count(*) = 1 THEN ' counter.' ELSE ' counters.' END,
        'Running totals fell ' || number_text(sum(resets)) || ' time(s), as in ' || short_name(min(name) FILTER (WHERE resets > 0))
            || '. A fall is taken for a reset, and adds nothing.'
    ] AS findings,
    [CAST(NULL AS VARCHAR)] AS advice
FROM counter_totals
GROUP BY timeline;
