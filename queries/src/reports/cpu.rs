//! The reports on samples and threads.

use super::{OF_SAMPLES, PLAIN, ranking, table};
use crate::report::{Grouping, Report, Section};

pub(super) const FUNCTIONS: Section = ranking("hotspots", "Hotspots", "cpu_time_ns percent samples cpi *");
const SAMPLE_KEYS: &[&str] = &[
    "function",
    "module",
    "process",
    "pid",
    "thread",
    "tid",
    "cpu",
    "file",
    "line",
    "inlined",
    "task",
    "frame",
    "frame_domain",
];
pub(super) const BY_SAMPLE: Option<Grouping> =
    Some(Grouping { slot: "samples_by", view: "hotspots", default: &["module", "function"], keys: SAMPLE_KEYS });

pub(super) const HOTSPOTS: Report = Report {
    name: "hotspots",
    about: "Where the CPU time goes",
    findings: &[("_hotspot_findings", "samples"), ("_hidden_hotspot_findings", "gpu_tasks")],
    sections: &[
        FUNCTIONS,
        ranking("hotspots_total", "Hotspots with their callees", "total_ns percent self_ns samples module function")
            .optional(),
        ranking("source_lines", "Hot source lines", "cpu_time_ns percent samples file line inlined function")
            .optional(),
        table("sampled_events", "Events", "event samples period cpu_time_ns shown").optional(),
    ],
    grouping: BY_SAMPLE,
    ..OF_SAMPLES
};

pub(super) const TOP_DOWN: Report = Report {
    name: "top-down",
    about: "The call tree, from the outermost frame in",
    findings: &[("_top_down_findings", "samples")],
    sections: &[
        ranking("top_down", "Call tree", "total_ns percent self_ns module depth function"),
        ranking("hotspots_total", "Hotspots with their callees", "total_ns percent self_ns samples module function")
            .optional(),
    ],
    default_limit: 100,
    ..OF_SAMPLES
};

pub(super) const CALLERS: Report = Report {
    name: "callers",
    about: "Who calls FUNCTION, and what it calls",
    findings: &[("_caller_findings", "samples")],
    sections: &[
        ranking("callers", "Callers", "total_ns percent samples module function"),
        ranking("callees", "Callees", "total_ns percent samples module function"),
    ],
    needs_function: true,
    ..OF_SAMPLES
};

pub(super) const SOURCE: Report = Report {
    name: "source",
    about: "The source of FUNCTION, with the time beside each line",
    findings: &[("_source_findings", "samples")],
    sections: &[table("function_lines", "Source", "cpu_time_ns percent samples line code")],
    needs_function: true,
    ..OF_SAMPLES
};

pub(super) const CPU_UTILIZATION: Report = Report {
    name: "cpu-utilization",
    about: "How many CPUs the workload keeps busy; serial, spin and overhead time",
    tables: &["samples", "thread_states"],
    findings: &[("_utilization_findings", "samples"), ("_utilization_findings", "thread_states")],
    sections: &[
        table(
            "cpu_utilization",
            "CPU time",
            "cpus elapsed_ns cpu_time_ns effective_ns spin_ns overhead_ns serial_ns mean_cpus percent:utilization",
        ),
        table("cpu_histogram", "Time by the number of CPUs at work", "busy_cpus class total_ns percent"),
        ranking("spin_and_overhead", "Spin and overhead", "class runtime cpu_time_ns percent module function"),
    ],
    ..PLAIN
};

pub(super) const OFF_CPU: Report = Report {
    name: "off-cpu",
    about: "Where threads wait, by the stack with which they left the CPU",
    tables: &["thread_states"],
    to_record: "Record with `perf record -g --switch-events -e cpu-clock -e context-switches/period=1/ -- COMMAND`.",
    findings: &[("_off_cpu_findings", "thread_states")],
    sections: &[ranking("off_cpu", "Time off the CPU", "total_ns percent waits max_ns state * stack")],
    grouping: Some(Grouping {
        slot: "waits_by",
        view: "off_cpu",
        default: &["thread"],
        keys: &["process", "pid", "thread", "tid"],
    }),
    filters: &["state"],
    ..PLAIN
};
