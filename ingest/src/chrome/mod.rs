//! Chrome's trace-event JSON, as the PyTorch profiler writes it.
//!
//! The array of events is cut wherever one event seems to end, and the pieces are parsed in
//! parallel. A cut inside an event shows as an unfinished event at the end of its piece; the next
//! piece is then parsed again from there.

mod envelope;
mod event;
mod launches;
mod piece;
mod pytorch;
mod threads;

use std::io::{Cursor, Read};

use tracelake_schema::time::is_date;
use tracelake_schema::{Clock, Span};

use self::envelope::Envelope;
use self::launches::Launches;
use self::piece::{Ending, Piece};
use self::threads::Threads;
use crate::chunks::{Chunk, Chunks, MAX_RECORD_BYTES};
use crate::diagnostics::Trouble;
use crate::error::{Fault, Place, Result};
use crate::formats::Format;
use crate::input::Input;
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
    let (mut envelope, opening) = Envelope::open(input)?;
    let mut chunks = Chunks::new(Cursor::new(opening.events).chain(input), piece::after_last_event);
    let mut trace = Trace { origin: opening.bytes, ..Trace::default() };
    let parse = |chunk: Chunk| Ok((Piece::parse(&chunk.bytes), chunk));
    pipeline::run(|| chunks.next(), parse, |(piece, chunk)| trace.add(piece, chunk, sink))?;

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
    sink.base_ns = envelope.base_ns.unwrap_or(0);
    let is_dated = trace.span.is_some_and(|span| is_date(span.start.saturating_add(sink.base_ns)));
    sink.recording.clock = if is_dated { Clock::Utc } else { Clock::Unknown };
    sink.recording.resolution_ns = if envelope.base_ns.is_some() { 1 } else { 1000 };
    sink.recording.host = envelope.host;
    sink.recording.rank = envelope.rank;
    for (device, name) in &envelope.devices {
        sink.platform_fact("gpu", Some(device), name);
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
    threads: Threads,
    span: Option<Span>,
}

impl Trace {
    fn add(&mut self, mut piece: Piece, mut chunk: Chunk, sink: &mut Sink<'_>) -> Result<()> {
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
            piece = Piece::parse(&chunk.bytes);
        }
        let (Ending::Unfinished(used) | Ending::ArrayEnd(used)) = piece.ending;
        self.array_ended = matches!(piece.ending, Ending::ArrayEnd(_));
        self.rest = chunk.bytes[used..].to_vec();
        self.rest_offset = chunk.offset + used as u64;

        sink.diagnostics.absorb(piece.diagnostics, self.origin + chunk.offset);
        piece.span.inspect(|span| span.add_to(&mut self.span));
        self.threads.absorb(piece.threads);
        self.launches.add(piece.launches, piece.gpu_work, &mut piece.rows);
        Ok(sink.writer.write(&mut piece.rows)?)
    }
}
