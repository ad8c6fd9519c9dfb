//! `collection.txt`, which `tracelake collect` leaves beside its raw files.
//!
//! It is a source of its own, with readings of all clocks and the times in which recording was paused. It also says how to
//! read the files beside it, so that a copied folder needs no options.

use std::fs::File;
use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use tracelake_schema::{Anchor, Clock, Span};

use crate::Options;
use crate::diagnostics::{Trouble, excerpt};
use crate::error::Result;
use crate::formats::Format;
use crate::input::Input;
use crate::lines::each_line;
use crate::sink::Sink;

pub(crate) const FORMAT: Format = Format {
    name: "collection",
    title: "tracelake's collection.txt",
    recognises: |head| head.starts_with(MAGIC.as_bytes()),
    read,
};

const MAGIC: &str = "# tracelake collection";
const FILE_NAME: &str = "collection.txt";
/// The settings come first, and pauses after them.
const SETTINGS_BYTES: u64 = 1 << 20;

/// A folder that `collect` wrote.
#[derive(Debug, Default)]
pub(crate) struct Collection {
    pub folder: PathBuf,
    host: Option<String>,
    target: Option<i32>,
    cpus: Vec<RangeInclusive<u32>>,
}

impl Collection {
    pub fn find(folder: &Path) -> Option<Collection> {
        let path = Some(folder.join(FILE_NAME)).filter(|path| path.is_file())?;
        let text = io::read_to_string(File::open(path).ok()?.take(SETTINGS_BYTES)).ok()?;
        let value = |key: &str| text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(' '));
        let range =
            |range: &str| range.split_once('-').and_then(|(from, to)| Some(from.parse().ok()?..=to.parse().ok()?));
        text.starts_with(MAGIC).then(|| Collection {
            folder: folder.to_owned(),
            host: value("host").map(str::to_owned),
            target: value("target").and_then(|pid| pid.parse().ok()),
            cpus: value("cpus").into_iter().flat_map(|mask| mask.split(',')).filter_map(range).collect(),
        })
    }

    /// Whether this is one of its folders with no recordings in it.
    pub fn is_aside(&self, path: &Path) -> bool {
        ["logs", "symbols"].iter().any(|name| path == self.folder.join(name))
    }

    pub fn options_for(&self, path: &Path, given: &Options) -> Options {
        let symbols = Some(self.folder.join("symbols")).filter(|symbols| symbols.is_dir());
        Options {
            search_dirs: given.search_dirs.iter().cloned().chain(symbols).collect(),
            host: given.host.clone().or_else(|| self.host.clone()),
            clock: if path == self.folder.join("trace.txt") { Some(Clock::MonoRaw) } else { given.clock },
            target: self.target,
            cpus: self.cpus.clone(),
            ..given.clone()
        }
    }
}

fn read(input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<()> {
    let (mut span, mut paused_at, mut has_stopped) = (None::<Span>, None, false);
    let mut pauses = Vec::new();
    each_line(input, sink, |line, place, sink| {
        let (key, value) = line.split_once(' ').unwrap_or((line, ""));
        let ts = value.split(' ').next().and_then(|ts| ts.parse::<i64>().ok()).filter(|ts| *ts >= 0);
        match (key, ts) {
            ("#" | "cpus" | "target", _) => {}
            ("host", _) => sink.recording.host = Some(value.to_owned()),
            ("analysis" | "command" | "kernel", _) => sink.platform_fact(key, None, value),
            ("status", _) => sink.platform_fact("exit status", None, value),
            ("reason", _) => sink.platform_fact("ended because", None, value),
            ("start" | "stop", Some(ts)) => {
                Span::at(ts).add_to(&mut span);
                has_stopped |= key == "stop";
                sink.recording.anchors.extend(anchors(ts, value).filter(|_| key == "start"));
            }
            ("pause", Some(ts)) => paused_at = paused_at.or(Some(ts)),
            ("resume", Some(end)) => pauses.extend(paused_at.take().map(|start| Span { start, end })),
            _ => sink.diagnostics.note(Trouble::BadRecord, place, excerpt(line)),
        }
    })?;
    let Some(mut span) = span else { return Ok(()) };
    // Collectors start a little before the collection does, and stop a little after it.
    const MARGIN_NS: i64 = 600_000_000_000;
    pauses.iter().for_each(|pause| span.end = span.end.max(pause.end));
    pauses.extend(paused_at.map(|start| Span { start, end: span.end.max(start).saturating_add(MARGIN_NS) }));
    for pause in &pauses {
        sink.covers("paused", Span { start: pause.start.max(span.start - MARGIN_NS).min(pause.end), ..*pause });
    }
    if !has_stopped {
        sink.platform_fact("ended because", None, "it was killed");
    }
    sink.recording.has_pauses = !pauses.is_empty();
    sink.recording.clock = Clock::Utc;
    sink.recording.resolution_ns = 1;
    sink.span = Some(span);
    Ok(())
}

/// From `error=30 mono=… mono_raw=…`.
fn anchors(ts: i64, readings: &str) -> impl Iterator<Item = Anchor> {
    let pairs = readings.split(' ').filter_map(|pair| pair.split_once('='));
    let error_ns = pairs.clone().find(|(name, _)| *name == "error").and_then(|(_, ns)| ns.parse::<u32>().ok());
    pairs.filter_map(move |(clock, reading)| {
        Some(Anchor { ts, clock: clock.parse().ok()?, reading: reading.parse().ok()?, error_ns: error_ns?.into() })
    })
}
