-- Kernels, copies and packets by total time. `wait_ns` is the mean time from submission to start, and `work_size` that of
-- the longest run. Unless `measured`, times are upper bounds, and may overlap.
CREATE MATERIALIZED VIEW gpu_hotspots AS
SELECT * EXCEPT (lengths), lengths[(50 * count + 99) / 100] AS p50_ns, lengths[(99 * count + 99) / 100] AS p99_ns,
    lengths[count] AS max_ns, 100.0 * total_ns / nullif(sum(total_ns) OVER (PARTITION BY timeline), 0) AS percent
FROM (
    SELECT timeline, /*{gpu_by*/ kind, name /*}*/, count(*) AS count, sum(dur) AS total_ns, sum(dur) / count(*) AS mean_ns,
        array_sort(array_agg(dur)) AS lengths, CAST(avg(ts - submit_ts) FILTER (WHERE measured) AS BIGINT) AS wait_ns, sum(bytes) AS bytes,
        1e9 * sum(bytes) / nullif(sum(dur) FILTER (WHERE bytes IS NOT NULL), 0) AS bytes_per_s,
        first_value(work_size ORDER BY dur DESC, ts) AS work_size, bool_and(measured) AS measured
    FROM filtered.gpu_tasks
    GROUP BY timeline, /*{gpu_by*/ kind, name /*}*/
)
ORDER BY timeline, total_ns DESC, /*{gpu_by*/ kind, name /*}*/;
