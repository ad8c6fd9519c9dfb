-- For each name, its three slowest tasks and its median one. Names whose slowest is furthest from their median come first.
CREATE MATERIALIZED VIEW slow_tasks AS
WITH ranked AS (
    SELECT *, row_number() OVER (PARTITION BY timeline, name ORDER BY dur DESC, ts, tid) AS place,
        count(*) OVER (PARTITION BY timeline, name) / 2 + 1 AS median_place
    FROM task_waits
),
kept AS (
    SELECT *, max(dur) OVER (PARTITION BY timeline, name) - min(dur) OVER (PARTITION BY timeline, name) AS excess_ns
    FROM ranked
    WHERE place <= least(3, median_place) OR place = median_place
)
SELECT timeline, name,
    CASE WHEN place = median_place THEN 'median' ELSE ['slowest', '2nd', '3rd'][CAST(place AS BIGINT)] END AS which,
    ts, start_ns, dur, running_ns, runnable_ns, io_ns, interrupt_ns, other_ns, tid, waker, excess_ns
FROM kept
ORDER BY timeline, excess_ns DESC, name, place;
