-- For each CPU: the time with a thread on it, the time in interrupt handlers, and how often a thread left it.
CREATE MATERIALIZED VIEW cpu_use AS
WITH parts AS (
    SELECT timeline, cpu, total_ns AS busy_ns, spells AS switches,
        CAST(NULL AS BIGINT) AS hard_irq_ns, CAST(NULL AS BIGINT) AS soft_irq_ns
    FROM _spells WHERE cpu IS NOT NULL
    UNION ALL
    SELECT timeline, cpu, NULL, NULL, sum(dur) FILTER (WHERE kind <> 'soft'), sum(dur) FILTER (WHERE kind = 'soft')
    FROM covered.interrupts
    GROUP BY timeline, cpu
)
SELECT p.timeline, p.cpu, sum(busy_ns) AS busy_ns, 100.0 * sum(busy_ns) / max(r.ns) AS percent,
    sum(hard_irq_ns) AS hard_irq_ns, sum(soft_irq_ns) AS soft_irq_ns, sum(switches) AS switches, 1e9 * sum(switches) / max(r.ns) AS switches_per_s
FROM parts p
JOIN (SELECT timeline, nullif(span_length(scheduler), 0) AS ns FROM _recorded) r ON r.timeline = p.timeline
GROUP BY p.timeline, p.cpu
ORDER BY p.timeline, p.cpu;
