//! What the manifest keeps about an input, so that it can be aligned again when others arrive.

use serde::{Deserialize, Serialize};

use crate::{Clock, Span};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub id: i64,
    pub path: String,
    pub format: String,
    pub bytes: u64,
    /// With `path`, this tells a file imported again from a new one.
    pub content_hash: String,
    /// `--host`.
    pub given_host: Option<String>,
    /// Whether `given_host` is another name for the host that the recording states.
    pub host_is_alias: bool,
    /// `--offset`.
    pub offset_ns: Option<i64>,
    /// `--search-dir`.
    pub search_dirs: Vec<String>,
    pub recording: Recording,
    /// From its first row to its last, on its own clock.
    pub span: Option<Span>,
    pub placement: Placement,
}

/// What a reader learns about the recording as a whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    pub recorder: Recorder,
    pub host: Option<String>,
    pub rank: Option<i64>,
    pub clock: Clock,
    /// The step between two timestamps, as the format writes them.
    pub resolution_ns: i64,
    pub anchors: Vec<Anchor>,
    pub forks: Vec<Fork>,
    pub has_kallsyms: bool,
    pub has_media: bool,
    pub has_power: bool,
    /// The ticks per second of a clock, if it knows them.
    pub tick_rate: Option<(Clock, u64)>,
    /// Whether its `coverage` leaves out part of its time.
    pub has_gaps: bool,
    /// Whether its `coverage` has times in which the collection was paused.
    #[serde(default)]
    pub has_pauses: bool,
    /// If it has kernel frames with no names: a symbol and its address, by which to know the right kallsyms.
    pub unnamed_kernel: Option<(String, u64)>,
}

/// In the order in which recorders take precedence for the reference clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recorder {
    Ftrace,
    Perf,
    #[default]
    Other,
}

/// One instant, read on the source's clock and on another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Anchor {
    pub ts: i64,
    pub clock: Clock,
    pub reading: i64,
    pub error_ns: i64,
}

/// A fork as (ts, parent, child). perf and ftrace both see forks, whatever their clocks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fork(pub i64, pub i64, pub i64);

impl Recording {
    /// Keeps the first forks only: a few in common are enough, and the manifest stays small.
    pub fn note_fork(&mut self, fork: Fork) {
        if self.forks.len() < 2048 {
            self.forks.push(fork);
        }
    }
}

/// Where alignment put a source.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    pub host: Option<String>,
    pub timeline: i64,
    pub sets_clock: bool,
    pub shift_ns: i64,
    pub aligned: bool,
    pub error_ns: Option<i64>,
    pub link: String,
}

impl Source {
    /// Orders sources by content alone, so that the order of imports changes nothing.
    pub(crate) fn identity(&self) -> (Option<i64>, &str, &str) {
        (self.span.map(|span| span.start), &self.content_hash, &self.path)
    }

    pub fn aligned_span(&self) -> Option<Span> {
        self.span?.shifted(self.placement.shift_ns)
    }
}
