//! Chrome's trace-event JSON, from any writer.
//!
//! The array of events is cut wherever one event seems to end, and the pieces are parsed in
//! parallel. A cut inside an event shows as an unfinished event at the end of its piece; the next
//! piece is then parsed again from there.

mod commands;
mod content;
mod edges;
mod envelope;
mod event;
mod launches;
mod metadata;
mod opencl;
mod piece;
mod pytorch;
mod threads;
mod writer;

use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use tracelake_schema::time::is_date;
use tracelake_schema::{Clock, Span};

use self::content::Content;
pub(crate) use self::content::id_of_label;
use self::edges::{Begun, Track};
use self::envelope::Envelope;
use self::launches::Launches;
use self::metadata::Fact;
use self::piece::{Ending, Piece};
use self::threads::Threads;
use self::writer::Writer;
use crate::chunks::{Chunk, Chunks, MAX_RECORD_BYTES};
use crate::diagnostics::Trouble;
use crate::error::{Fault, Place, Result};
use crate::formats::Format;
use crate::input::Input;
use crate::open_tasks::OpenTasks;
use crate::pipeline;
use crate::sink::Sink;

pub(crate) const FORMAT: Format = Format { name: "chrome-json", title: "Chrome trace JSON", recognises, read };

fn recognises(head: &[u8]) -> bool {
    let has = |word: &str| memchr::memmem::find(head, word.as_bytes()).is_some();
    match head.trim_ascii_start().first() {
        Some(b'{') => has("\"traceEvents\"") || has("\"deviceProperties\""),
        Some(b'[') => has("\"ph\""),
        _ => false,
    }
}

fn read(input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<()> {
    let writer = Writer::of(&input.head);
    let (mut envelope, opening) = Envelope::open(input)?;
    let mut chunks = Chunks::new(Cursor::new(opening.events).chain(input), piece::after_last_event);
    let mut trace = Trace { origin: opening.bytes, base_ns: envelope.base_ns, ..Trace::default() };
    let parse = |mut chunk: Chunk| Ok((Piece::parse(&mut chunk.bytes, writer), chunk));
    pipeline::run(|| chunks.next(), parse, |(piece, chunk)| trace.add(piece, chunk, writer, sink))?;

    let end = Place::Byte(trace.origin + trace.rest_offset);
    if trace.array_ended {
        envelope.close(&trace.rest, end, &mut sink.diagnostics);
    } else if envelope.is_object || !trace.rest.is_empty() {
        // A bare array may be left open: the format allows for writers that never get to close it.
        sink.diagnostics.note(Trouble::Truncated, end, "the list of events does not end");
    }
    trace.launches.finish(&mut sink.rows);
    trace.threads.write(&mut sink.rows);
    if let Some(span) = trace.span.filter(|_| trace.launches.saw_gpu_work) {
        sink.covers("gpu", span);
    }
    if let Some(span) = trace.span.filter(|_| sink.recording.has_media) {
        sink.covers_media(span);
    }
    trace.open.forget();
    sink.diagnostics.count(Trouble::Unpaired, trace.open.unpaired);
    sink.set_base(envelope.base_ns.or(trace.base_ns).unwrap_or(0));
    let is_dated = trace.span.is_some_and(|span| is_date(span.start.saturating_add(sink.base_ns)));
    (sink.recording.clock, sink.recording.resolution_ns) = match writer {
        Writer::InterceptLayer => (Clock::Mono, 1),
        Writer::IttCollector => (Clock::Mono, 1000),
        Writer::Tracelake => (Clock::MonoRaw, 1),
        Writer::Unitrace => (if is_dated { Clock::Utc } else { Clock::MonoRaw }, 250),
        Writer::Other => (if is_dated { Clock::Utc } else { Clock::Unknown }, envelope.base_ns.map_or(1000, |_| 1)),
    };
    sink.recording.host = envelope.host.or(sink.recording.host.take());
    sink.recording.rank = envelope.rank;
    for (device, name) in envelope.devices.into_iter().chain(trace.device_names) {
        sink.platform_fact("gpu", Some(&device), &name);
    }
    Ok(())
}

#[derive(Default)]
struct Trace {
    /// The bytes before the first event.
    origin: u64,
    /// An unfinished event or, once the array has ended, what follows it.
    rest: Vec<u8>,
    rest_offset: u64,
    array_ended: bool,
    launches: Launches,
    open: OpenTasks<Track, Begun>,
    threads: Threads,
    base_ns: Option<i64>,
    device_names: BTreeMap<String, String>,
    span: Option<Span>,
}

impl Trace {
    fn add(&mut self, mut piece: Piece, mut chunk: Chunk, writer: Writer, sink: &mut Sink<'_>) -> Result<()> {
        if self.array_ended || !self.rest.is_empty() {
            if self.rest.len() > MAX_RECORD_BYTES {
                return Err(Fault::too_large(
                    Place::Byte(self.origin + self.rest_offset),
                    "a JSON value",
                    MAX_RECORD_BYTES,
                ));
            }
            self.rest.append(&mut chunk.bytes);
            if self.array_ended {
                return Ok(());
            }
            chunk = Chunk { bytes: std::mem::take(&mut self.rest), offset: self.rest_offset };
            piece = Piece::parse(&mut chunk.bytes, writer);
        }
        let (Ending::Unfinished(used) | Ending::ArrayEnd(used)) = piece.ending;
        self.array_ended = matches!(piece.ending, Ending::ArrayEnd(_));
        self.rest = chunk.bytes[used..].to_vec();
        self.rest_offset = chunk.offset + used as u64;

        self.absorb(piece.content, self.origin + chunk.offset, sink)
    }

    fn absorb(&mut self, mut content: Content, origin: u64, sink: &mut Sink<'_>) -> Result<()> {
        sink.diagnostics.absorb(content.diagnostics, origin);
        if content.flows > 0 {
            sink.diagnostics.unused("flow events", content.flows);
        }
        for fact in content.facts {
            match fact {
                Fact::Base(ns) => self.base_ns = self.base_ns.or(Some(ns)),
                Fact::Host(host) => sink.recording.host = Some(host),
                Fact::Device { key, device, name } => {
                    self.launches.devices.insert(key, device.clone());
                    self.device_names.insert(device, name);
                }
                Fact::Engine { key, engine } => drop(self.launches.engines.insert(key, engine)),
            }
        }
        sink.set_base(self.base_ns.unwrap_or(0));
        sink.recording.has_media |= content.has_media;
        content.span.inspect(|span| span.add_to(&mut self.span));
        self.threads.absorb(content.threads);
        edges::pair(content.edges, &mut self.open, &mut content.rows);
        self.launches.add(content.launches, content.stages, content.gpu_work, &mut content.rows);
        Ok(sink.writer.write(&mut content.rows)?)
    }
}
