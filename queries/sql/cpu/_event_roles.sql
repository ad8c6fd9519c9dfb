-- Where one recording measures CPU time in cycles and another with a clock, periods do not add up.
-- `is_mixed` is then 1, and time is the weight; else it is null.
CREATE VIEW _event_roles AS
SELECT timeline, event, shown, bare_event(event) AS bare,
    CASE WHEN count(*) FILTER (WHERE shown) OVER (PARTITION BY timeline) > 1 THEN 1 END AS is_mixed
FROM sampled_events;
