-- The media library's tasks with their stage, if a name or a job id tells it. `is_call` marks those that hand a frame in or take one out.
CREATE MATERIALIZED VIEW _media_tasks AS
SELECT timeline, pid, tid, ts, dur, name, role, job,
    CASE
        WHEN name LIKE '%SyncOperation' THEN 'sync'
        WHEN name ILIKE '%decode%' OR name = 'SchedulerRoutine' AND job >> 28 = 1 THEN 'decode'
        WHEN name LIKE '%VPP%' OR name = 'SchedulerRoutine' AND job >> 28 IN (2, 3) THEN 'vpp'
        WHEN name ILIKE '%encode%' OR name ~ '^(PREENC|ENC|PAK) ' OR name = 'SchedulerRoutine' AND job >> 28 IN (4, 5) THEN 'encode'
    END AS stage,
    name ~ '^(APIImpl_)?MFX.*(Async|AsyncEx|SyncOperation)$' AS is_call, name ~ '^(DECODE|ENCODE|VPP|PREENC|ENC|PAK) ' AS is_packet
FROM filtered.tasks
WHERE domain = 'MediaSDK';
