-- The block requests, each piece of I/O once: one that a stacked device passed on counts on the lower device.
CREATE VIEW _requests AS
SELECT *, CASE WHEN op IN ('read', 'write') THEN bytes ELSE 0 END AS moved_bytes FROM filtered.io_requests WHERE NOT forwarded;
