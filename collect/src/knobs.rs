//! The settings of an analysis, under VTune's names where it has them.

use crate::Analysis;
use crate::error::{Error, Result};

/// Each knob with its values and meaning.
pub const KNOBS: &[(&str, &str)] = &[
    ("sampling-interval=MS", "The time between two samples of a CPU [default: 1]"),
    ("sampling-mode=sw|hw", "Sample by a timer, or by the CPU's cycle counter [default: sw]"),
    ("enable-characterization-insights=BOOL", "Sample cycles and instructions, for CPI [default: false]"),
    ("enable-stack-collection=BOOL", "Record call stacks [default: true]"),
    ("stack-type=fp|dwarf|lbr", "dwarf works without frame pointers, and makes large files [default: fp]"),
    ("enable-io-stacks=BOOL", "For disk-io: record the stack that asks for each request [default: false]"),
    ("enable-user-tasks=BOOL", "Record ITT and Media SDK tasks [default: true]"),
    ("enable-gpu-usage=BOOL", "Trace the GPU's driver, and read nvidia-smi [default: for the GPU analyses]"),
    ("enable-gpu-runtimes=BOOL", "Use the OpenCL Intercept Layer [default: for the GPU analyses]"),
    ("gpu-sampling-interval=MS", "The time between two readings of nvidia-smi [default: 100]"),
    ("enable-interrupts-collection=BOOL", "Trace interrupts [default: for disk-io, system-overview and power]"),
    ("buffer-size=KB", "The kernel's trace buffer for each CPU [default: 16384, less above 16 CPUs]"),
];

/// VTune's knobs for what is not recorded, each with the value that asks for nothing more.
const HARMLESS: &[(&str, &str)] = &[
    ("kernel-stack", "true"),
    ("gpu-counters-mode", "none"),
    ("enable-user-sync", "false"),
    ("analyze-throttling-reasons", "false"),
    ("collect-memory-bandwidth", "false"),
    ("collecting-mode", "hw-sampling"),
];

#[derive(Clone, Debug)]
pub struct Knobs {
    pub(crate) interval_ms: f64,
    pub(crate) is_by_cycles: bool,
    pub(crate) counts_instructions: bool,
    pub(crate) has_stacks: bool,
    pub(crate) stack_type: &'static str,
    pub(crate) has_io_stacks: bool,
    pub(crate) has_user_tasks: bool,
    pub(crate) has_gpu_usage: bool,
    pub(crate) has_gpu_runtimes: bool,
    pub(crate) gpu_interval_ms: f64,
    pub(crate) has_interrupts: bool,
    pub(crate) buffer_kb: Option<u64>,
}

impl Knobs {
    /// `given` has the form `NAME=VALUE`.
    pub fn new(analysis: Analysis, interval_ms: f64, given: &[String]) -> Result<Knobs> {
        let is_about_gpus = analysis.is_about_gpus();
        let mut knobs = Knobs {
            interval_ms,
            is_by_cycles: false,
            counts_instructions: false,
            has_stacks: true,
            stack_type: "fp",
            has_io_stacks: false,
            has_user_tasks: true,
            has_gpu_usage: is_about_gpus,
            has_gpu_runtimes: is_about_gpus,
            gpu_interval_ms: 100.0,
            has_interrupts: !is_about_gpus && analysis != Analysis::Hotspots,
            buffer_kb: None,
        };
        given.iter().try_for_each(|knob| knobs.set(knob))?;
        Ok(knobs)
    }

    fn set(&mut self, knob: &str) -> Result<()> {
        let lower = knob.to_lowercase();
        let (name, value) = lower.split_once('=').unwrap_or((&lower, "true"));
        let (name, value) = (name.trim(), value.trim());
        let refusal = |why: &str| Error::Usage(format!("--knob {knob}: {why}"));
        let one_of = |choices: &[&'static str]| {
            let found = choices.iter().copied().find(|choice| *choice == value);
            found.ok_or_else(|| refusal(&format!("give {}", choices.join(" or "))))
        };
        let switch = || one_of(&["true", "false"]).map(|value| value == "true");
        let number = |least: f64, most: f64| {
            let number = value.parse().ok().filter(|number| (least..=most).contains(number));
            number.ok_or_else(|| refusal(&format!("give a number from {least} to {most}")))
        };
        match name {
            "sampling-interval" => self.interval_ms = number(0.01, 1000.0)?,
            "sampling-mode" => self.is_by_cycles = one_of(&["sw", "hw"])? == "hw",
            "enable-characterization-insights" => self.counts_instructions = switch()?,
            "enable-stack-collection" => self.has_stacks = switch()?,
            "stack-type" => self.stack_type = one_of(&["fp", "dwarf", "lbr"])?,
            "enable-io-stacks" => self.has_io_stacks = switch()?,
            "enable-user-tasks" => self.has_user_tasks = switch()?,
            "enable-gpu-usage" => self.has_gpu_usage = switch()?,
            "enable-gpu-runtimes" => self.has_gpu_runtimes = switch()?,
            "gpu-sampling-interval" => self.gpu_interval_ms = number(1.0, 1000.0)?,
            "enable-interrupts-collection" => self.has_interrupts = switch()?,
            "buffer-size" => self.buffer_kb = Some(number(4.0, 4e6)? as u64),
            _ if HARMLESS.contains(&(name, value)) => {}
            _ => return Err(refusal("tracelake cannot honour this; `tracelake collect --help` lists the knobs")),
        }
        Ok(())
    }
}
