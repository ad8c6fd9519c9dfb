-- For each kind of data, the time in which it was recorded without loss. `origin` is the zero of `start_ns`.
CREATE MATERIALIZED VIEW _recorded AS
SELECT t.timeline, t.ts AS origin,
    span_set(c.ts, c.dur) FILTER (WHERE kind = 'samples') AS samples,
    span_set(c.ts, c.dur) FILTER (WHERE kind = 'scheduler') AS scheduler,
    span_set(c.ts, c.dur) FILTER (WHERE kind = 'block') AS block,
    span_set(c.ts, c.dur) FILTER (WHERE kind = 'interrupts') AS interrupts,
    span_set(c.ts, c.dur) FILTER (WHERE kind = 'power') AS power,
    span_set(c.ts, c.dur) FILTER (WHERE kind = 'gpu') AS gpu,
    span_set(c.ts, c.dur) FILTER (WHERE kind = 'media') AS media
FROM chosen.timelines t
LEFT JOIN filtered.coverage c ON c.timeline = t.timeline
GROUP BY t.timeline, t.ts;
