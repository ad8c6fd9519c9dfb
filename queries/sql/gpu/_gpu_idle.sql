-- When each device was idle within its window.
CREATE MATERIALIZED VIEW _gpu_idle AS
SELECT timeline, device, span_set(ts, dur) AS spans FROM gpu_states WHERE in_window AND NOT is_busy GROUP BY timeline, device;
