-- Says what the slowest task had more of than the median one or, with no such pair, where the leading thread's time went.
CREATE MATERIALIZED VIEW _latency_findings AS
WITH differences AS (
    SELECT s.timeline, s.waker, 1 AS preference, s.excess_ns AS weight,
        'The slowest ' || short_name(s.name) || ' took ' || duration_text(s.dur) || ', against a median of ' || duration_text(m.dur)
            || '. The largest part of the difference, ' AS opening,
        [s.running_ns - m.running_ns, s.runnable_ns - m.runnable_ns, s.io_ns - m.io_ns, s.interrupt_ns - m.interrupt_ns, s.other_ns - m.other_ns] AS parts
    FROM slow_tasks s
    JOIN slow_tasks m ON m.timeline = s.timeline AND m.name = s.name AND m.which = 'median'
    WHERE s.which = 'slowest' AND s.excess_ns > 0
    UNION ALL
    SELECT timeline, waker, 2, running_ns + runnable_ns + io_ns,
        'Of the ' || duration_text(dur) || ' of ' || coalesce(thread, 'the thread') || ' (tid ' || tid || '), the largest part, ',
        [running_ns, runnable_ns, io_ns, interrupt_ns, other_ns]
    FROM thread_waits
),
leading AS (
    SELECT *, array_max(parts) AS largest_ns, CAST(array_position(parts, array_max(parts)) AS BIGINT) AS part,
        row_number() OVER (PARTITION BY timeline ORDER BY preference, weight DESC, opening) AS place
    FROM differences
)
SELECT timeline,
    [
        opening || duration_text(largest_ns) || ', is '
            || ['running', 'waiting for a CPU', 'waiting for a disk', 'time in interrupt handlers', 'other waiting'][part]
            || CASE WHEN part IN (3, 5) THEN coalesce('; it was woken by ' || waker, '') ELSE '' END || '.'
    ] AS findings,
    [[
        'It did more work: see `report hotspots` with --time-filter on that time.',
        'Other threads had the CPUs: see `report system-overview` with --time-filter on that time.',
        'See `report disk-io` with --time-filter on that time for the requests.',
        'Move the interrupts to other CPUs; `report system-overview` names them.',
        'Follow the waker: `report latency --filter tid=TID`, with --time-filter on that time.'
    ][part]] AS advice
FROM leading
WHERE place = 1;
