//! The registry of reports.

mod cpu;
mod gpu;
mod runs;
mod summary;
mod system;
mod tasks;
mod vtune;

pub use self::runs::DIFF;
pub use self::vtune::VTUNE_REPORTS;
use crate::report::{Report, Section};

const fn table(view: &'static str, title: &'static str, columns: &'static str) -> Section {
    Section { view, title, columns, needs: None, is_optional: false, is_ranked: false }
}

const fn ranking(view: &'static str, title: &'static str, columns: &'static str) -> Section {
    Section { is_ranked: true, ..table(view, title, columns) }
}

impl Section {
    const fn with(self, table: &'static str) -> Section {
        Section { needs: Some(table), ..self }
    }

    const fn optional(self) -> Section {
        Section { is_optional: true, ..self }
    }
}

const OF_SAMPLES: Report = Report {
    name: "",
    about: "",
    tables: &["samples"],
    to_record: "Record with `tracelake collect hotspots -- COMMAND`, or import the perf.data of `perf record -g -k monotonic_raw`.",
    findings: &[],
    sections: &[],
    filters: &["function", "module", "cpu", "file", "line", "task", "frame", "frame_domain"],
    grouping: None,
    needs_function: false,
    compares_runs: false,
    default_limit: 20,
};
const PLAIN: Report = Report { filters: &[], default_limit: 10, ..OF_SAMPLES };

pub const REPORTS: &[Report] = &[
    summary::SUMMARY,
    cpu::HOTSPOTS,
    cpu::TOP_DOWN,
    cpu::CALLERS,
    cpu::SOURCE,
    cpu::CPU_UTILIZATION,
    cpu::OFF_CPU,
    tasks::TASKS,
    gpu::CPUGPU_CONCURRENCY,
    gpu::GPU_HOTSPOTS,
    gpu::MEDIA_PIPELINE,
    tasks::FRAMES,
    system::DISK_IO,
    system::SYSTEM_OVERVIEW,
    system::POWER_ANALYSIS,
    tasks::COUNTERS,
    tasks::LATENCY,
    runs::OUTLIERS,
];

pub fn find_report(name: &str) -> Option<&'static Report> {
    let name = name.to_lowercase().replace('_', "-").replace("utilisation", "utilization");
    REPORTS.iter().find(|report| report.name == name)
}
