-- Each sampled stack with its locations.
CREATE VIEW _weighted_stacks AS
SELECT w.timeline, w.source, s.locations, s.truncated, w.samples, w.dur, w.weight
FROM _stack_sums w
JOIN stacks s ON s.source = w.source AND s.stack = w.stack;
