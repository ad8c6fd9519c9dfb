//! The reports on the application's own tasks, frames and counters.

use super::{OF_SAMPLES, PLAIN, ranking, table};
use crate::report::{Grouping, Report, Section};

const COUNTER_TOTALS: Section =
    ranking("counter_totals", "Counters", "name scope unit total per_s mean min max readings resets");
pub(super) const TASK_TOTALS: Section = ranking("task_totals", "Tasks", "total_ns self_ns count mean_ns max_ns name");

pub(super) const TASKS: Report = Report {
    name: "tasks",
    about: "Time in each named task or frame",
    tables: &["tasks"],
    to_record: "Import a PyTorch trace, an interval CSV or an ftrace recording with trace markers.",
    findings: &[("_task_findings", "tasks")],
    sections: &[ranking("task_totals", "Tasks", "total_ns self_ns percent:self_share count mean_ns max_ns *")],
    filters: &["name", "domain", "kind", "role"],
    grouping: Some(Grouping {
        slot: "tasks_by",
        view: "task_totals",
        default: &["name"],
        keys: &["name", "domain", "kind", "role", "process", "pid", "thread", "tid"],
    }),
    ..OF_SAMPLES
};

pub(super) const FRAMES: Report = Report {
    name: "frames",
    about: "Slow, good and fast frames, and what the slow ones do",
    tables: &["tasks"],
    to_record: "Mark frames with ITT, asynchronous trace markers or an interval CSV without thread ids.",
    findings: &[("_frame_findings", "tasks")],
    sections: &[
        ranking("frame_rates", "Frames", "domain frames slow good fast frames_per_s mean_ns p50_ns p99_ns max_ns"),
        table("frame_histogram", "Frames by length", "domain from_ns to_ns frames percent"),
        ranking(
            "frame_hotspots",
            "Time per frame: slow against the rest",
            "domain extra_ns slow_ns other_ns module function",
        ),
    ],
    filters: &["domain"],
    ..PLAIN
};

pub(super) const COUNTERS: Report = Report {
    name: "counters",
    about: "Totals, rates and ranges of counters: overall, over time and by task or frame",
    tables: &["counters"],
    to_record: "Import a counter CSV, `perf stat -I`, or any CSV with --time.",
    findings: &[("_counter_findings", "counters")],
    sections: &[
        COUNTER_TOTALS,
        ranking("task_counters", "By task or frame", "task name scope unit total per_s mean min max").with("tasks"),
        table("counters_over_time", "Over time", "name scope unit start_ns total per_s mean min max").optional(),
    ],
    filters: &["scope", "unit"],
    default_limit: 20,
    ..PLAIN
};

pub(super) const LATENCY: Report = Report {
    name: "latency",
    about: "Why the slow tasks were slow, or where a thread's time went",
    tables: &["thread_states", "tasks"],
    to_record: "Record with `trace-cmd record -e sched -e block -e irq -C mono_raw`, and mark tasks with trace markers or an interval CSV.",
    findings: &[("_latency_findings", "thread_states"), ("_no_scheduler_findings", "tasks")],
    sections: &[
        ranking(
            "slow_tasks",
            "The slowest tasks, beside the median",
            "name which start_ns dur running_ns runnable_ns io_ns interrupt_ns other_ns waker",
        ),
        ranking("thread_waits", "Threads", "tid thread dur running_ns runnable_ns io_ns interrupt_ns other_ns waker"),
        ranking("task_waits", "Every task", "name start_ns dur running_ns runnable_ns io_ns interrupt_ns other_ns")
            .optional(),
    ],
    filters: &["name"],
    default_limit: 20,
    ..PLAIN
};
