-- Each interrupt handler. `percent` is its share of the time in all of them; `per_s` is over the time with no lost events.
CREATE MATERIALIZED VIEW irq_totals AS
SELECT t.*, 1e9 * c.count / r.ns AS per_s, 100.0 * t.total_ns / nullif(sum(t.total_ns) OVER (PARTITION BY t.timeline), 0) AS percent
FROM (
    SELECT timeline, kind, irq, name, count(*) AS count, sum(dur) AS total_ns, sum(dur) / count(*) AS mean_ns, max(dur) AS max_ns
    FROM filtered.interrupts
    GROUP BY timeline, kind, irq, name
) t
LEFT JOIN (
    SELECT timeline, kind, irq, name, count(*) AS count FROM covered.interrupts GROUP BY timeline, kind, irq, name
) c ON c.timeline = t.timeline AND c.kind = t.kind AND c.irq = t.irq AND c.name = t.name
JOIN (SELECT timeline, nullif(span_length(interrupts), 0) AS ns FROM _recorded) r ON r.timeline = t.timeline
ORDER BY t.timeline, t.total_ns DESC, t.kind, t.irq, t.name;
