//! The registry of reports.

mod runs;
mod vtune;

pub use self::runs::DIFF;
pub use self::vtune::VTUNE_REPORTS;
use crate::report::{Grouping, MEDIA, POWER, Report, Section};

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

const HOTSPOTS: Section = ranking("hotspots", "Hotspots", "cpu_time_ns percent samples cpi *");
const GPU_VERDICT: Section = table(
    "gpu_verdict",
    "CPU or GPU",
    "device bound cause elapsed_ns gpu_busy_ns percent:busy_share max_speedup startup_ns wind_down_ns",
);
const GPU_PHASES: Section = ranking(
    "gpu_phases",
    "CPU or GPU, by phase",
    "name device bound cause start_ns elapsed_ns gpu_busy_ns percent:busy_share max_speedup",
);
const GPU_COUNTERS: Section =
    table("gpu_counters", "GPU counters", "scope name pid unit mean min max busy_ns").with("counters");
const MEDIA_STAGES: Section = table(
    "media_stages",
    "Media stages",
    "stage calls frames frames_per_s work_ns:outside_waits wait_ns latency_ns:mean_latency p99_ns max_ns",
);
const TRACER_TOTALS: Section =
    ranking("media_calls", "Calls in mfx-tracer's log", "total_ns count mean_ns not_ok name");
const TASK_TOTALS: Section = ranking("task_totals", "Tasks", "total_ns self_ns count mean_ns max_ns name");
const ENERGY: Section = ranking("energy", "Energy", "domain scope joules mean_watts max_watts elapsed_ns name");
const IDLE_RESIDENCY: Section =
    table("idle_residency", "Idle states", "basis scope state total_ns percent entries mean_ns");
const FREQUENCY_RESIDENCY: Section = table("frequency_residency", "Frequencies", "scope mhz total_ns percent");
const WAKEUPS: Section = table("wakeups", "Wakeups from idle", "scope cause count per_s percent");
const TEMPERATURES: Section = ranking("temperatures", "Temperatures, °C", "scope name mean min max");
const COUNTER_TOTALS: Section =
    ranking("counter_totals", "Counters", "name scope unit total per_s mean min max readings resets");
const IO_VERDICT: Section =
    table("io_verdict", "I/O or compute", "bound io_ns compute_ns overlap_ns idle_ns io_wait_ns max_speedup");
const IO_PHASES: Section = ranking(
    "io_phases",
    "I/O or compute, by phase",
    "name bound io_ns compute_ns overlap_ns percent:io_share max_speedup",
);
const IO_DEVICES: Section = ranking(
    "io_devices",
    "Disks",
    "device requests read_bytes write_bytes busy_ns percent:busy_share iops bytes_per_s mean_depth p50_ns p99_ns max_ns",
);
const IRQ_TOTALS: Section =
    ranking("irq_totals", "Interrupts", "kind irq name count per_s total_ns percent mean_ns max_ns");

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
const BY_SAMPLE: Option<Grouping> =
    Some(Grouping { slot: "samples_by", view: "hotspots", default: &["module", "function"], keys: SAMPLE_KEYS });

const TO_RECORD_GPU: &str = "Import a trace of PyTorch's profiler, Nsight Systems, unitrace or the OpenCL Intercept Layer, or record the GPU driver's tracepoints with `tracelake collect gpu-hotspots`.";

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
    Report {
        name: "summary",
        about: "The findings and leading rows of each report that has data",
        tables: &["samples", "gpu_tasks", "io_requests", "tasks", "thread_states", "interrupts", "sources"],
        findings: &[
            ("_gpu_findings", "gpu_tasks"),
            ("_gpu_findings", MEDIA),
            ("_media_findings", MEDIA),
            ("_gpu_counter_findings", "counters"),
            ("_hidden_hotspot_findings", "gpu_tasks"),
            ("_io_findings", "io_requests"),
            ("_hotspot_findings", "samples"),
            ("_energy_findings", POWER),
            ("_result_findings", "sources"),
        ],
        sections: &[
            GPU_VERDICT.with("gpu_tasks"),
            GPU_PHASES.with("gpu_tasks"),
            ranking(
                "gpu_idle_causes",
                "On the CPU while the GPU was idle",
                "device total_ns percent samples module function",
            )
            .with("gpu_tasks"),
            MEDIA_STAGES.with(MEDIA),
            TRACER_TOTALS.with(MEDIA),
            IO_VERDICT.with("io_requests"),
            IO_PHASES.with("io_requests"),
            IO_DEVICES.with("io_requests"),
            HOTSPOTS.with("samples"),
            ranking("task_totals", "Tasks", "total_ns count mean_ns max_ns name").with("tasks"),
            IRQ_TOTALS.with("interrupts"),
            ENERGY.with(POWER),
            ranking("counter_ranges", "Counters", "name scope unit kind readings min max").with("counters"),
            table("collection", "Sources", "file format host clock link align_error_ns start_ns elapsed_ns"),
            table("platform", "Platform", "fact value"),
        ],
        grouping: BY_SAMPLE,
        default_limit: 5,
        ..PLAIN
    },
    Report {
        name: "hotspots",
        about: "Where the CPU time goes",
        findings: &[("_hotspot_findings", "samples"), ("_hidden_hotspot_findings", "gpu_tasks")],
        sections: &[
            HOTSPOTS,
            ranking(
                "hotspots_total",
                "Hotspots with their callees",
                "total_ns percent self_ns samples module function",
            )
            .optional(),
            ranking("source_lines", "Hot source lines", "cpu_time_ns percent samples file line inlined function")
                .optional(),
            table("sampled_events", "Events", "event samples period cpu_time_ns shown").optional(),
        ],
        grouping: BY_SAMPLE,
        ..OF_SAMPLES
    },
    Report {
        name: "top-down",
        about: "The call tree, from the outermost frame in",
        findings: &[("_top_down_findings", "samples")],
        sections: &[
            ranking("top_down", "Call tree", "total_ns percent self_ns module depth function"),
            ranking(
                "hotspots_total",
                "Hotspots with their callees",
                "total_ns percent self_ns samples module function",
            )
            .optional(),
        ],
        default_limit: 100,
        ..OF_SAMPLES
    },
    Report {
        name: "callers",
        about: "Who calls FUNCTION, and what it calls",
        findings: &[("_caller_findings", "samples")],
        sections: &[
            ranking("callers", "Callers", "total_ns percent samples module function"),
            ranking("callees", "Callees", "total_ns percent samples module function"),
        ],
        needs_function: true,
        ..OF_SAMPLES
    },
    Report {
        name: "source",
        about: "The source of FUNCTION, with the time beside each line",
        findings: &[("_source_findings", "samples")],
        sections: &[table("function_lines", "Source", "cpu_time_ns percent samples line code")],
        needs_function: true,
        ..OF_SAMPLES
    },
    Report {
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
    },
    Report {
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
    },
    Report {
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
    },
    Report {
        name: "cpugpu-concurrency",
        about: "Whether the CPU or the GPU holds the run back, and why",
        tables: &["gpu_tasks", MEDIA],
        to_record: TO_RECORD_GPU,
        findings: &[
            ("_gpu_findings", "gpu_tasks"),
            ("_gpu_findings", MEDIA),
            ("_hidden_hotspot_findings", "samples"),
            ("_gpu_habit_findings", "gpu_tasks"),
            ("_rank_findings", "gpu_tasks"),
        ],
        sections: &[
            GPU_VERDICT,
            table("gpu_causes", "Where the time went", "device cause total_ns percent"),
            GPU_PHASES,
            ranking("gpu_idle_causes", "On the CPU while the GPU was idle", "device total_ns percent samples *"),
            ranking("gpu_longest_gaps", "Longest idle gaps", "device start_ns dur cause function"),
            ranking(
                "gpu_processes",
                "CPU or GPU, by process",
                "device pid process bound elapsed_ns gpu_busy_ns percent:busy_share max_speedup measured",
            ),
            table(
                "gpu_ranks",
                "Ranks",
                "rank device collectives collective_ns exposed_ns percent:exposed_share came_last kept_waiting_ns",
            )
            .with("gpu_tasks"),
            ranking(
                "gpu_steps",
                "Communication by step",
                "rank step start_ns dur collective_ns exposed_ns percent:exposed_share",
            )
            .with("gpu_tasks"),
            ranking("workload", "Workload", "pid process threads reason").optional(),
        ],
        filters: &["device", "engine"],
        grouping: Some(Grouping {
            slot: "idle_by",
            view: "gpu_idle_causes",
            default: &["module", "function"],
            keys: &["function", "module", "process", "pid", "thread", "tid"],
        }),
        ..PLAIN
    },
    Report {
        name: "gpu-hotspots",
        about: "Kernels and copies by time; the load, owners and queue of each engine",
        tables: &["gpu_tasks", "counters"],
        to_record: TO_RECORD_GPU,
        findings: &[("_gpu_hotspot_findings", "gpu_tasks"), ("_gpu_counter_findings", "counters")],
        sections: &[
            ranking(
                "gpu_hotspots",
                "GPU hotspots",
                "total_ns percent count mean_ns p50_ns p99_ns wait_ns:mean_wait bytes bytes_per_s work_size *",
            ),
            ranking(
                "gpu_engines",
                "Engines",
                "device engine busy_ns percent:busy_share measured tasks queue_ns:queued max_depth",
            ),
            ranking("gpu_owners", "Owners", "device engine busy_ns percent tasks pid process"),
            ranking("gpu_launchers", "Launched by", "total_ns percent count task name").with("tasks"),
            ranking(
                "gpu_queue_histogram",
                "Time by the depth of the queue",
                "device engine from_depth to_depth total_ns percent",
            )
            .optional(),
            table("gpu_over_time", "Engines over time", "device engine start_ns percent:busy_share mean_depth")
                .optional(),
            GPU_COUNTERS,
            table("gpu_counters_over_time", "GPU counters over time", "scope name start_ns mean unit")
                .with("counters")
                .optional(),
            ranking("gpu_kernel_counters", "GPU counters during each kernel", "counter mean unit name")
                .with("counters")
                .optional(),
        ],
        filters: &["device", "engine", "kind"],
        grouping: Some(Grouping {
            slot: "gpu_by",
            view: "gpu_hotspots",
            default: &["kind", "name"],
            keys: &["name", "kind", "device", "engine", "process", "pid", "thread", "tid"],
        }),
        ..PLAIN
    },
    Report {
        name: "media",
        about: "Decode, VPP and encode: frames per second, latency, and waiting against working",
        tables: &[MEDIA],
        to_record: "Import a VPL perf log, Media SDK's ITT tasks or ftrace markers, or mfx-tracer's log.",
        findings: &[("_gpu_findings", MEDIA), ("_media_findings", MEDIA), ("_media_findings", "tasks")],
        sections: &[
            MEDIA_STAGES,
            TASK_TOTALS,
            TRACER_TOTALS,
            ranking(
                "media_hotspots",
                "CPU hotspots in each stage",
                "stage cpu_time_ns percent samples module function",
            )
            .with("samples"),
            table("media_over_time", "Stages over time", "stage start_ns calls percent:active").optional(),
            ranking("media_frames", "Slowest frames", "stage job start_ns latency_ns").optional(),
        ],
        ..PLAIN
    },
    Report {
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
    },
    Report {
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
            ranking("io_callers", "Functions that asked", "requests bytes wait_ns percent module function")
                .with("stacks"),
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
    },
    Report {
        name: "system-overview",
        about: "CPU use, scheduling delay, interrupts and idle states of the whole machine",
        tables: &["thread_states", "interrupts", "power_states", POWER],
        to_record: "Record with `tracelake collect system-overview`, or with `trace-cmd record -e sched -e irq -e irq_vectors -e power:cpu_idle -e power:cpu_frequency`.",
        findings: &[("_system_findings", "coverage"), ("_energy_findings", POWER)],
        sections: &[
            table("cpu_use", "CPUs", "cpu busy_ns percent:busy_share hard_irq_ns soft_irq_ns switches switches_per_s"),
            ranking(
                "process_use",
                "Processes",
                "pid process threads running_ns percent switches runnable_ns max_delay_ns",
            ),
            table("run_queue_delay", "Waits for a CPU", "from_ns to_ns waits percent total_ns"),
            IRQ_TOTALS,
            table("irq_histogram", "Interrupts by duration", "from_ns to_ns count percent hard soft"),
            table("irq_handler_histogram", "Each handler by duration", "kind name from_ns to_ns count percent")
                .optional(),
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
    },
    Report {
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
            ranking(
                "phase_energy",
                "Energy by phase",
                "name domain scope runs total_ns joules mean_watts joules_per_run",
            )
            .with("tasks"),
            ranking("frame_energy", "Energy of each frame", "name domain scope start_ns dur joules mean_watts")
                .with("tasks")
                .optional(),
            table("battery", "Battery", "scope drained_mah drained_percent mean_ma mean_watts elapsed_ns").with(POWER),
            table("suspends", "Suspended", "suspends total_ns percent").with("power_states"),
            ranking("wakelocks", "What kept it awake", "total_ns percent alone_ns holds max_ns name")
                .with("power_states"),
            Section { is_ranked: true, ..IDLE_RESIDENCY },
            Section { is_ranked: true, ..FREQUENCY_RESIDENCY },
            Section { is_ranked: true, ..WAKEUPS },
            TEMPERATURES,
        ],
        default_limit: 40,
        ..PLAIN
    },
    Report {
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
    },
    Report {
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
            ranking(
                "thread_waits",
                "Threads",
                "tid thread dur running_ns runnable_ns io_ns interrupt_ns other_ns waker",
            ),
            ranking("task_waits", "Every task", "name start_ns dur running_ns runnable_ns io_ns interrupt_ns other_ns")
                .optional(),
        ],
        filters: &["name"],
        default_limit: 20,
        ..PLAIN
    },
    runs::OUTLIERS,
];

pub fn find_report(name: &str) -> Option<&'static Report> {
    let name = name.to_lowercase().replace('_', "-").replace("utilisation", "utilization");
    REPORTS.iter().find(|report| report.name == name)
}
