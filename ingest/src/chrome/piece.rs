//! Parses one piece of the array of events.

use std::sync::Arc;

use foldhash::HashMap;
use jiter::Jiter;
use tracelake_schema::tables::Task;
use tracelake_schema::{Rows, Span};
use xxhash_rust::xxh3::xxh3_64;

use super::event::{Event, Raw, is_unfinished};
use super::launches::{GpuWork, Launch};
use super::pytorch::{self, Category};
use super::threads::Threads;
use crate::diagnostics::{Diagnostics, Trouble};
use crate::error::Place;

/// Each with the number of bytes used.
#[derive(Clone, Copy)]
pub(super) enum Ending {
    /// The array goes on; any bytes left are the start of an event.
    Unfinished(usize),
    ArrayEnd(usize),
}

pub(super) struct Piece {
    pub rows: Rows,
    pub launches: Vec<(i64, Launch)>,
    pub gpu_work: Vec<GpuWork>,
    pub threads: Threads,
    pub span: Option<Span>,
    pub diagnostics: Diagnostics,
    pub ending: Ending,
}

/// Shares the text of names that repeat.
type Names<'a> = HashMap<Raw<'a>, Arc<str>>;

impl Piece {
    pub fn parse(bytes: &[u8]) -> Piece {
        let mut piece = Piece {
            rows: Rows::default(),
            launches: Vec::new(),
            gpu_work: Vec::new(),
            threads: Threads::default(),
            span: None,
            diagnostics: Diagnostics::default(),
            ending: Ending::Unfinished(bytes.len()),
        };
        let (mut at, mut names, mut flows) = (0, Names::default(), 0);
        while let Some(gap) = bytes[at..].iter().position(|byte| !byte.is_ascii_whitespace() && *byte != b',') {
            at += gap;
            if bytes[at] == b']' {
                piece.ending = Ending::ArrayEnd(at + 1);
                break;
            }
            let place = Place::Byte(at as u64);
            let mut json = Jiter::new(&bytes[at..]).with_allow_inf_nan();
            match Event::read(&mut json) {
                Ok(event) => {
                    match event.phase.bytes() {
                        b"X" => piece.add_interval(&event, &mut names).unwrap_or_else(|| {
                            piece.diagnostics.note(
                                Trouble::BadRecord,
                                place,
                                "its ts or dur is missing or out of range",
                            );
                        }),
                        b"M" => piece.add_metadata(&event),
                        b"s" | b"t" | b"f" => flows += 1,
                        b"i" | b"I" => piece.diagnostics.unused("instant events", 1),
                        // Writers end the array with `{}` to be rid of the last comma.
                        b"" if event.ts.is_absent() => {}
                        b"" => piece.diagnostics.note(Trouble::BadRecord, place, "it has no ph"),
                        _ => piece.diagnostics.note(
                            Trouble::Unsupported,
                            place,
                            format!("an event with ph {}", event.phase.text()),
                        ),
                    }
                    at += json.current_index();
                }
                Err(error) if is_unfinished(&error) => {
                    piece.ending = Ending::Unfinished(at);
                    break;
                }
                Err(error) => {
                    piece.diagnostics.note(Trouble::BadRecord, place, error.error_type);
                    at = resume_after(bytes, at);
                }
            }
        }
        if flows > 0 {
            piece.diagnostics.unused("flow events", flows);
        }
        piece
    }

    fn add_interval<'a>(&mut self, event: &Event<'a>, names: &mut Names<'a>) -> Option<()> {
        let (ts, dur) = (event.ts.nanoseconds()?, event.dur.nanoseconds().filter(|dur| *dur >= 0)?);
        Span { start: ts, end: ts.checked_add(dur)? }.add_to(&mut self.span);
        let correlation = event.args.correlation.integer();
        match pytorch::category(event.category.bytes()) {
            Category::Device(kind) => {
                let mut shared = |raw: Raw<'a>| names.entry(raw).or_insert_with(|| raw.text().into()).clone();
                let name = shared(event.name);
                self.gpu_work.push(GpuWork {
                    ts,
                    dur,
                    device: shared(event.args.device.or(event.pid)),
                    engine: shared(event.args.stream.or(event.tid)),
                    kind: if pytorch::is_collective(&name) { "collective" } else { kind },
                    name,
                    bytes: event.args.bytes.integer(),
                    correlation,
                });
            }
            Category::Api => {
                let name = event.name.text();
                let (pid, tid) =
                    self.add_task(event, ts, dur, &name, if pytorch::is_wait(&name) { "wait" } else { "call" });
                self.launches.extend(correlation.map(|correlation| (correlation, Launch { ts, pid, tid })));
            }
            Category::Host(role) => drop(self.add_task(event, ts, dur, &event.name.text(), role)),
            Category::ProfilerSpan => {}
            Category::Decoration => self.diagnostics.unused(&event.category.text(), 1),
        }
        Some(())
    }

    fn add_task(&mut self, event: &Event<'_>, ts: i64, dur: i64, name: &str, role: &str) -> (i64, i64) {
        let (pid, tid) = (id(event.pid), id(event.tid));
        let category = event.category.text();
        let domain = Some(&*category).filter(|category| !category.is_empty());
        self.rows.push(Task { ts, dur, pid: Some(pid), tid: Some(tid), domain, name, kind: "task", role });
        self.threads.saw(pid, tid);
        (pid, tid)
    }

    fn add_metadata(&mut self, event: &Event<'_>) {
        let (pid, label) = (id(event.pid), event.args.name.text());
        match event.name.bytes() {
            b"process_name" => self.threads.name_process(pid, &label),
            b"thread_name" => self.threads.name_thread(pid, id(event.tid), pytorch::thread_name(&label)),
            _ => {}
        }
    }
}

/// A label in place of a number gets a negative id, which no real thread has.
fn id(raw: Raw<'_>) -> i64 {
    raw.integer().unwrap_or_else(|| -2 - (xxh3_64(raw.bytes()) >> 24) as i64)
}

/// Whether the `{` at `at` seems to begin an event: it follows `},`.
fn follows_an_event(bytes: &[u8], at: usize) -> bool {
    bytes[..at].trim_ascii_end().strip_suffix(b",").is_some_and(|before| before.trim_ascii_end().ends_with(b"}"))
}

pub(super) fn after_last_event(bytes: &[u8]) -> Option<usize> {
    memchr::memrchr_iter(b'{', bytes).find(|&at| follows_an_event(bytes, at))
}

/// Where to go on after a damaged event: at the next event or, with none, at the array's end.
fn resume_after(bytes: &[u8], damaged: usize) -> usize {
    let later = |byte| memchr::memchr_iter(byte, &bytes[damaged + 1..]).map(move |at| damaged + 1 + at);
    let next_event = later(b'{').find(|&at| follows_an_event(bytes, at));
    next_event.or_else(|| later(b']').rfind(|&at| bytes[..at].trim_ascii_end().ends_with(b"}"))).unwrap_or(bytes.len())
}
