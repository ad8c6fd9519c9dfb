-- As `task_waits`, for all the recorded time of each thread of the workload or with tasks.
CREATE MATERIALIZED VIEW thread_waits AS
SELECT w.timeline, w.tid, t.thread, w.running_ns + w.runnable_ns + w.interrupt_ns + w.waiting_ns AS dur,
    w.running_ns, w.runnable_ns, w.io_ns, w.interrupt_ns, w.waiting_ns - w.io_ns AS other_ns, w.waker
FROM _waits w
LEFT JOIN _threads t ON t.timeline = w.timeline AND t.tid = w.tid
WHERE w.name IS NULL
ORDER BY w.timeline, w.running_ns + w.runnable_ns + w.io_ns DESC, w.tid;
