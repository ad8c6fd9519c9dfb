-- The time of each cause in a device's window.
CREATE MATERIALIZED VIEW gpu_causes AS
SELECT timeline, device, cause, is_busy, min(ts) AS first_ts, sum(dur) AS total_ns,
    100.0 * sum(dur) / sum(sum(dur)) OVER (PARTITION BY timeline, device) AS percent
FROM gpu_states
WHERE in_window
GROUP BY timeline, device, cause, is_busy
ORDER BY timeline, length(device), device, total_ns DESC, cause;
