//! The reports on GPU and media work.

use super::tasks::TASK_TOTALS;
use super::{PLAIN, ranking, table};
use crate::report::{Grouping, MEDIA, Report, Section};

pub(super) const GPU_VERDICT: Section = table(
    "gpu_verdict",
    "CPU or GPU",
    "device bound cause elapsed_ns gpu_busy_ns percent:busy_share max_speedup startup_ns wind_down_ns",
);
pub(super) const GPU_PHASES: Section = ranking(
    "gpu_phases",
    "CPU or GPU, by phase",
    "name device bound cause start_ns elapsed_ns gpu_busy_ns percent:busy_share max_speedup",
);
const GPU_COUNTERS: Section =
    table("gpu_counters", "GPU counters", "scope name pid unit mean min max busy_ns").with("counters");
pub(super) const MEDIA_STAGES: Section = table(
    "media_stages",
    "Media stages",
    "stage calls frames frames_per_s work_ns:outside_waits wait_ns latency_ns:mean_latency p99_ns max_ns",
);
pub(super) const TRACER_TOTALS: Section =
    ranking("media_calls", "Calls in mfx-tracer's log", "total_ns count mean_ns not_ok name");
const TO_RECORD_GPU: &str = "Import a trace of PyTorch's profiler, Nsight Systems, unitrace or the OpenCL Intercept Layer, or record the GPU driver's tracepoints with `tracelake collect gpu-hotspots`.";

pub(super) const CPUGPU_CONCURRENCY: Report = Report {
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
};

pub(super) const GPU_HOTSPOTS: Report = Report {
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
        table("gpu_over_time", "Engines over time", "device engine start_ns percent:busy_share mean_depth").optional(),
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
};

pub(super) const MEDIA_PIPELINE: Report = Report {
    name: "media",
    about: "Decode, VPP and encode: frames per second, latency, and waiting against working",
    tables: &[MEDIA],
    to_record: "Import a VPL perf log, Media SDK's ITT tasks or ftrace markers, or mfx-tracer's log.",
    findings: &[("_gpu_findings", MEDIA), ("_media_findings", MEDIA), ("_media_findings", "tasks")],
    sections: &[
        MEDIA_STAGES,
        TASK_TOTALS,
        TRACER_TOTALS,
        ranking("media_hotspots", "CPU hotspots in each stage", "stage cpu_time_ns percent samples module function")
            .with("samples"),
        table("media_over_time", "Stages over time", "stage start_ns calls percent:active").optional(),
        ranking("media_frames", "Slowest frames", "stage job start_ns latency_ns").optional(),
    ],
    ..PLAIN
};
