//! The reports on disks, the kernel and power.

use super::{PLAIN, ranking, table};
use crate::report::{Grouping, POWER, Report, Section};

pub(super) const ENERGY: Section =
    ranking("energy", "Energy", "domain scope joules mean_watts max_watts elapsed_ns name");
const IDLE_RESIDENCY: Section =
    table("idle_residency", "Idle states", "basis scope state total_ns percent entries mean_ns");
const FREQUENCY_RESIDENCY: Section = table("frequency_residency", "Frequencies", "scope mhz total_ns percent");
const WAKEUPS: Section = table("wakeups", "Wakeups from idle", "scope cause count per_s percent");
const TEMPERATURES: Section = ranking("temperatures", "Temperatures, °C", "scope name mean min max");
pub(super) const IO_VERDICT: Section =
    table("io_verdict", "I/O or compute", "bound io_ns compute_ns overlap_ns idle_ns io_wait_ns max_speedup");
pub(super) const IO_PHASES: Section = ranking(
    "io_phases",
    "I/O or compute, by phase",
    "name bound io_ns compute_ns overlap_ns percent:io_share max_speedup",
);
pub(super) const IO_DEVICES: Section = ranking(
    "io_devices",
    "Disks",
    "device requests read_bytes write_bytes busy_ns percent:busy_share iops bytes_per_s mean_depth p50_ns p99_ns max_ns",
);
pub(super) const IRQ_TOTALS: Section =
    ranking("irq_totals", "Interrupts", "kind irq name count per_s total_ns percent mean_ns max_ns");

pub(super) const DISK_IO: Report = Report {
    name: "disk-io",
    about: "Whether I/O and compute balance; latency and load of each disk",
    tables: &["io_requests"],
    to_record: "Record with `tracelake collect disk-io -- COMMAND`, or import the trace.dat of `trace-cmd record -e block -e sched -C mono_raw`.",
    findings: &[("_io_findings", "io_requests"), ("_io_detail_findings", "io_requests")],
    sections: &[
        IO_VERDICT,
        IO_PHASES,
        ranking(
            "io_processes",
            "I/O or compute, by process",
            "pid process bound io_ns compute_ns overlap_ns percent:io_share max_speedup",
        ),
        ranking(
            "io_threads",
            "Threads that asked",
            "tid thread requests bytes percent:byte_share compute_ns io_wait_ns blocked_percent wait_percent",
        ),
        IO_DEVICES,
        ranking(
            "io_latency",
            "Latency",
            "device op requests queue_p50_ns queue_p99_ns p50_ns p99_ns max_ns fast good slow",
        ),
        table("io_histogram", "Requests by latency", "from_ns to_ns requests percent reads writes"),
        ranking("io_slowest", "Slowest requests", "start_ns latency_ns queue_ns device op bytes tid thread stack"),
        ranking("io_callers", "Functions that asked", "requests bytes wait_ns percent module function").with("stacks"),
        table("io_over_time", "Load over time", "device start_ns percent:busy_share iops bytes_per_s mean_depth")
            .optional(),
        ranking("io_totals", "Requests", "* requests bytes percent:byte_share busy_ns mean_ns max_ns").optional(),
        ranking("workload", "Workload", "pid process threads reason").optional(),
    ],
    filters: &["device", "op"],
    grouping: Some(Grouping {
        slot: "requests_by",
        view: "io_totals",
        default: &["op"],
        keys: &["device", "op", "process", "pid", "thread", "tid"],
    }),
    ..PLAIN
};

pub(super) const SYSTEM_OVERVIEW: Report = Report {
    name: "system-overview",
    about: "CPU use, scheduling delay, interrupts and idle states of the whole machine",
    tables: &["thread_states", "interrupts", "power_states", POWER],
    to_record: "Record with `tracelake collect system-overview`, or with `trace-cmd record -e sched -e irq -e irq_vectors -e power:cpu_idle -e power:cpu_frequency`.",
    findings: &[("_system_findings", "coverage"), ("_energy_findings", POWER)],
    sections: &[
        table("cpu_use", "CPUs", "cpu busy_ns percent:busy_share hard_irq_ns soft_irq_ns switches switches_per_s"),
        ranking("process_use", "Processes", "pid process threads running_ns percent switches runnable_ns max_delay_ns"),
        table("run_queue_delay", "Waits for a CPU", "from_ns to_ns waits percent total_ns"),
        IRQ_TOTALS,
        table("irq_histogram", "Interrupts by duration", "from_ns to_ns count percent hard soft"),
        table("irq_handler_histogram", "Each handler by duration", "kind name from_ns to_ns count percent").optional(),
        ENERGY.with(POWER),
        IDLE_RESIDENCY,
        FREQUENCY_RESIDENCY,
        WAKEUPS,
        TEMPERATURES.with(POWER),
        ranking("sleep_costs", "What keeps CPUs awake", "cause handler wakeups per_s awake_ns percent"),
        table(
            "system_over_time",
            "Over time",
            "start_ns percent:busy interrupts_per_s idle_percent mean_mhz mean_watts",
        ),
    ],
    filters: &["cpu", "irq"],
    ..PLAIN
};

pub(super) const POWER_ANALYSIS: Report = Report {
    name: "platform-power-analysis",
    about: "Energy, idle states, frequencies, wakeups and temperature; energy by phase and frame",
    tables: &[POWER, "power_states"],
    to_record: "Record with `tracelake collect power`, or import SoC Watch's CSV, turbostat's output, a power meter's CSV, or a trace with the power events.",
    findings: &[
        ("_energy_findings", POWER),
        ("_idle_findings", "counters"),
        ("_idle_findings", "power_states"),
        ("_sleep_findings", "power_states"),
        ("_sleep_findings", POWER),
    ],
    sections: &[
        ENERGY,
        ranking("phase_energy", "Energy by phase", "name domain scope runs total_ns joules mean_watts joules_per_run")
            .with("tasks"),
        ranking("frame_energy", "Energy of each frame", "name domain scope start_ns dur joules mean_watts")
            .with("tasks")
            .optional(),
        table("battery", "Battery", "scope drained_mah drained_percent mean_ma mean_watts elapsed_ns").with(POWER),
        table("suspends", "Suspended", "suspends total_ns percent").with("power_states"),
        ranking("wakelocks", "What kept it awake", "total_ns percent alone_ns holds max_ns name").with("power_states"),
        Section { is_ranked: true, ..IDLE_RESIDENCY },
        Section { is_ranked: true, ..FREQUENCY_RESIDENCY },
        Section { is_ranked: true, ..WAKEUPS },
        TEMPERATURES,
    ],
    default_limit: 40,
    ..PLAIN
};
