//! The report that draws on all others.

use super::cpu::{BY_SAMPLE, FUNCTIONS};
use super::gpu::{GPU_PHASES, GPU_VERDICT, MEDIA_STAGES, TRACER_TOTALS};
use super::system::{ENERGY, IO_DEVICES, IO_PHASES, IO_VERDICT, IRQ_TOTALS};
use super::{PLAIN, ranking, table};
use crate::report::{MEDIA, POWER, Report};

pub(super) const SUMMARY: Report = Report {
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
        FUNCTIONS.with("samples"),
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
};
