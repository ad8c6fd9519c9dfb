-- The samples of the event that reports show, with the weight of each.
CREATE VIEW _shown_samples AS
SELECT s.*, coalesce(s.dur * e.is_mixed, s.period) AS weight
FROM filtered.samples s
JOIN (SELECT timeline, event, is_mixed FROM _event_roles WHERE shown) e
    ON e.timeline = s.timeline AND e.event = event_name(s.event);
