//! The registry of readers.

use crate::error::Result;
use crate::input::Input;
use crate::sink::Sink;
use crate::{chrome, collection, csv, ftrace, gpu_top, media, nsight, perf, perf_script, perfetto, power, trace_dat};

pub(crate) struct Format {
    /// For `sources.format`.
    pub name: &'static str,
    pub title: &'static str,
    /// Is given the first 64 KiB.
    pub recognises: fn(&[u8]) -> bool,
    pub read: fn(&mut Input<'_>, &mut Sink<'_>) -> Result<()>,
}

/// Formats with a magic number come first.
const FORMATS: &[Format] = &[
    perf::FORMAT,
    trace_dat::FORMAT,
    nsight::FORMAT,
    collection::FORMAT,
    perfetto::FORMAT,
    chrome::FORMAT,
    gpu_top::JSON,
    gpu_top::CSV,
    media::vpl_log::FORMAT,
    media::tracer_log::FORMAT,
    ftrace::FORMAT,
    power::socwatch::FORMAT,
    power::socwatch::AUTOMATION,
    csv::INTERVALS,
    csv::COUNTERS,
    csv::NVIDIA_SMI,
    power::perf_stat::FORMAT,
    power::turbostat::FORMAT,
    perf_script::FORMAT,
];

pub(crate) fn recognise(head: &[u8]) -> Option<&'static Format> {
    FORMATS.iter().find(|format| (format.recognises)(head))
}

pub(crate) fn titles() -> String {
    FORMATS.iter().map(|format| format.title).collect::<Vec<_>>().join(", ")
}
