//! Writes the shell script that records a plan: its settings, then the files in `script/`.

use std::time::Duration;

use crate::error::{Error, Result};
use crate::{Analysis, Plan, Subject};

const OPENING: &str = "#!/bin/sh
# Records one run for tracelake: `sh THIS_FILE [FOLDER]`. Then give the folder to `tracelake import`.
# To steer it from another terminal, write pause, resume or stop to FOLDER/.work/control.
";
const PARTS: [&str; 4] = [
    include_str!("../script/processes.sh"),
    include_str!("../script/checks.sh"),
    include_str!("../script/collectors.sh"),
    include_str!("../script/main.sh"),
];

// Those that a kernel lacks are passed over.
const SCHEDULER: &str = "sched/sched_switch sched/sched_waking sched/sched_wakeup sched/sched_wakeup_new \
    sched/sched_stat_iowait sched/sched_process_fork sched/sched_process_exec sched/sched_process_exit task/task_rename";
const BLOCK: &str = "block/block_bio_queue block/block_bio_backmerge block/block_bio_frontmerge block/block_bio_remap \
    block/block_rq_remap block/block_rq_merge block/block_rq_insert block/block_rq_issue block/block_rq_requeue \
    block/block_rq_complete";
const INTERRUPTS: &str = "irq/irq_handler_entry irq/irq_handler_exit irq/softirq_entry irq/softirq_exit";
const POWER: &str = "power/cpu_idle power/cpu_frequency power/gpu_frequency power/suspend_resume \
    power/wakeup_source_activate power/wakeup_source_deactivate irq_vectors/*_entry irq_vectors/*_exit";
const GPU: &str = "i915/i915_request_* i915/i915_gem_request_* i915/intel_engine_notify i915/intel_gpu_freq_change \
    amdgpu/amdgpu_cs_ioctl amdgpu/amdgpu_sched_run_job gpu_scheduler/* xe/xe_sched_job_exec xe/xe_sched_job_run \
    xe/xe_hw_fence_signal xe/xe_exec_queue_create dma_fence/dma_fence_signaled dma_fence/dma_fence_wait_start \
    dma_fence/dma_fence_wait_end power/gpu_frequency";

/// `is_remote` if the result is made on another machine, which then needs the binaries too.
pub fn script(plan: &Plan, is_remote: bool) -> Result<String> {
    let (knobs, analysis) = (&plan.knobs, plan.analysis);
    let flag = |is_set: bool| is_set.then(|| "yes".to_owned());
    let seconds = |time: Option<Duration>| time.map(|time| time.as_secs_f64().to_string());
    let sampled = match () {
        () if knobs.counts_instructions => "cycles,instructions",
        () if knobs.is_by_cycles => "cycles",
        () => "cpu-clock",
    };
    let (mut command, mut pid, mut process, mut package) = (None, None, None, None);
    match &plan.subject {
        Subject::Command(words) => command = Some(line(words.iter().map(String::as_str))?),
        Subject::Pid(number) => pid = Some(number.to_string()),
        Subject::Process(name) => process = Some(name.clone()),
        Subject::Package(name) => package = Some(name.clone()),
        Subject::System => {}
    }
    let is_system_wide = plan.is_system_wide || plan.subject == Subject::System || analysis == Analysis::SystemOverview;
    let reads_gpus = knobs.has_gpu_usage || analysis == Analysis::Power;
    let settings = [
        ("analysis", Some(analysis.name().to_owned())),
        ("command", command),
        ("directory", plan.working_folder.clone()),
        ("pid", pid),
        ("process", process),
        ("package", package),
        ("system_wide", flag(is_system_wide)),
        // Sampling would keep the CPUs out of their idle states.
        ("sampled", (analysis != Analysis::Power).then(|| sampled.to_owned())),
        ("frequency", Some((1000.0 / knobs.interval_ms).round().to_string())),
        ("call_graph", knobs.has_stacks.then(|| knobs.stack_type.to_owned())),
        ("cpus", plan.cpus.as_ref().map(|mask| mask.0.clone())),
        ("events", Some(kernel_events(plan))),
        ("buffer_kb", knobs.buffer_kb.map(|size| size.to_string())),
        ("block_stacks", flag(knobs.has_io_stacks)),
        ("gpu_interval", reads_gpus.then(|| knobs.gpu_interval_ms.round().to_string())),
        ("use_itt", flag(knobs.has_user_tasks)),
        ("use_opencl", flag(knobs.has_gpu_runtimes)),
        ("collector", plan.custom_collector.clone()),
        ("duration", seconds(plan.duration)),
        ("start_paused", flag(plan.starts_paused || plan.resume_after.is_some())),
        ("resume_after", seconds(plan.resume_after)),
        ("limit_kb", plan.data_limit_mb.map(|megabytes| megabytes.saturating_mul(1024).min(1 << 30).to_string())),
        ("is_remote", flag(is_remote)),
    ];
    let mut script = format!("{OPENING}\n");
    for (name, value) in settings {
        script += &format!("{name}={}\n", quoted(&value.unwrap_or_default())?);
    }
    Ok(PARTS.iter().fold(script, |script, part| script + "\n" + part))
}

fn kernel_events(plan: &Plan) -> String {
    let (knobs, analysis) = (&plan.knobs, plan.analysis);
    let groups = [
        (BLOCK, !matches!(analysis, Analysis::Hotspots | Analysis::Power)),
        (POWER, matches!(analysis, Analysis::SystemOverview | Analysis::Power)),
        (INTERRUPTS, knobs.has_interrupts),
        (GPU, knobs.has_gpu_usage),
    ];
    let mut chosen: Vec<_> = groups.iter().filter(|(_, is_wanted)| *is_wanted).map(|(events, _)| *events).collect();
    chosen.extend((!chosen.is_empty()).then_some(SCHEDULER));
    let events = chosen.iter().flat_map(|events| events.split_whitespace());
    events.filter(|event| knobs.has_interrupts || !event.starts_with("irq")).collect::<Vec<_>>().join(" ")
}

/// As one word for the shell.
pub(crate) fn quoted(text: &str) -> Result<String> {
    line([text])
}

fn line<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<String> {
    shlex::try_join(words).map_err(|_| Error::Usage("an argument has a NUL in it".to_owned()))
}
