-- The threads that verdicts are about. The first of these that a timeline has:
--   1. those that a filter names;
--   2. the processes that a collector launched or sampled;
--   3. the processes that submit GPU or I/O work, other than the collectors and the kernel's threads;
--   4. the kernel's threads that submit I/O, as with writeback;
--   5. everything but the collectors.
CREATE MATERIALIZED VIEW _workload AS
WITH submitters AS (
    SELECT DISTINCT timeline, tid
    FROM (SELECT timeline, tid FROM chosen.gpu_tasks UNION ALL SELECT timeline, tid FROM chosen.io_requests)
),
tiers AS (
    SELECT t.timeline, t.tid, t.leader, t.process,
        min(CASE
            WHEN filter_names_workload THEN 1
            WHEN t.target THEN 2
            WHEN t.process IN ('perf', 'trace-cmd', 'simpleperf', 'atrace', 'perfetto', 'traced', 'traced_probes',
                'blktrace', 'turbostat', 'socwatch', 'nvidia-smi', 'tracelake') THEN 6
            WHEN s.tid IS NULL THEN 5
            WHEN split_part(split_part(t.thread, '/', 1), '-', 1) IN ('kworker', 'jbd2', 'xfsaild', 'btrfs', 'f2fs_ckpt',
                'kswapd0', 'kswapd1', 'dmcrypt_write', 'ksoftirqd', 'flush') THEN 4
            ELSE 3
        END) OVER (PARTITION BY t.timeline, t.leader) AS tier
    FROM filtered.threads t
    CROSS JOIN settings
    LEFT JOIN submitters s ON s.timeline = t.timeline AND s.tid = t.tid
)
SELECT timeline, tid, leader, process, tier
FROM (SELECT *, min(tier) OVER (PARTITION BY timeline) AS best FROM tiers)
WHERE tier = best AND tier < 6;
