-- Each task's time: running, waiting for a CPU, waiting for a disk, lost to interrupt handlers, and the rest, which is
-- other waiting. The five add up to `dur`. `waker` ended the most of its waiting.
CREATE VIEW task_waits AS
SELECT w.timeline, w.name, w.ts, w.dur, w.running_ns, w.runnable_ns, w.io_ns, w.interrupt_ns,
    w.dur - w.running_ns - w.runnable_ns - w.io_ns - w.interrupt_ns AS other_ns, w.tid, w.ts - r.origin AS start_ns, w.waker
FROM _waits w
JOIN _recorded r ON r.timeline = w.timeline
WHERE w.name IS NOT NULL
ORDER BY w.timeline, w.dur DESC, w.ts, w.tid, w.name;
