use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use tracelake_schema::Clock;

use crate::Mapping;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub search_dirs: Vec<PathBuf>,
    pub kallsyms: Option<PathBuf>,
    /// For inputs that state no host.
    pub host: Option<String>,
    /// For inputs that state no clock.
    pub clock: Option<Clock>,
    pub offset_ns: Option<i64>,
    /// Ticks per second, for inputs whose clock counts ticks.
    pub tick_rate: Option<u64>,
    /// The time between two rows, for inputs that have no times.
    pub period_ns: Option<i64>,
    pub mapping: Mapping,
    /// Makes a cut or damaged input a failure.
    pub strict: bool,
    /// The process that was launched or attached to, for recordings of the whole system.
    pub target: Option<i32>,
    /// If any are given, only the samples of these CPUs are kept.
    pub cpus: Vec<RangeInclusive<u32>>,
}

impl Options {
    pub(crate) fn ticks_to_ns(&self, ticks: i64) -> Option<i64> {
        ticks_to_ns(ticks, self.tick_rate?)
    }
}

pub(crate) fn ticks_to_ns(ticks: i64, rate: u64) -> Option<i64> {
    (i128::from(ticks) * 1_000_000_000).checked_div(i128::from(rate))?.try_into().ok()
}

/// The ticks per second of a clock that the kernel scales by `ns = ticks * factor >> shift`.
pub(crate) fn tick_rate(factor: u64, shift: u64) -> Option<u64> {
    let scaled = (shift <= 64).then(|| 1_000_000_000u128 << shift)?;
    (scaled + u128::from(factor / 2)).checked_div(factor.into())?.try_into().ok().filter(|hz| *hz > 0)
}

/// Told how an import is going.
pub trait Progress: Send + Sync {
    /// Another writer has the result.
    fn waiting(&self) {}
    /// Work on an input begins; its length is unknown for a pipe.
    fn begin(&self, _input: &Path, _bytes: Option<u64>) {}
    /// The reader has found that it must read this much again.
    fn extend(&self, _bytes: u64) {}
    fn advance(&self, _bytes: u64) {}
}

impl Progress for () {}
