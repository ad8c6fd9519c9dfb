-- A number for each handler that ended a wait, above those of threads.
CREATE MATERIALIZED VIEW _waking_interrupts AS
SELECT waker_irq, (1 << 32) + CAST(row_number() OVER (ORDER BY waker_irq) AS BIGINT) AS waker,
    coalesce('interrupt ' || nullif(waker_irq, '[interrupt]'), 'an interrupt') AS name
FROM (SELECT DISTINCT waker_irq FROM thread_states WHERE waker_irq IS NOT NULL);
