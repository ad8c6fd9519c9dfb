//! Parses one chunk of samples.

use foldhash::HashMap;
use tracelake_schema::perf_event;

use super::line::{Frame, Heading};
use crate::chunks::{Chunk, text_of, unended_line, whole_lines};
use crate::diagnostics::{Diagnostics, Trouble, excerpt};
use crate::error::Place;
use crate::ftrace;
use crate::kernel::{Batch, Context, Event, UNKNOWN_CPU};
use crate::profile::{NamedBatch, Sample, UNKNOWN};

#[derive(Default)]
pub(super) struct Parsed {
    pub named: NamedBatch,
    pub events: Batch,
    pub comments: Vec<String>,
    pub diagnostics: Diagnostics,
    pub lines: u64,
    pub has_times: bool,
}

/// The sample whose frames are being read.
struct Open<'a> {
    heading: Heading<'a>,
    first_frame: usize,
    line: u64,
}

/// What a line that is no heading turned out to be.
#[derive(Clone, Copy)]
struct KnownFrame {
    place: u32,
    address: u64,
    is_inlined: bool,
}

/// The text has no flags, so only these on a stack show that an event happened in an interrupt.
const INTERRUPT_ENTRIES: &[&str] = &[
    "asm_common_interrupt",
    "asm_sysvec_",
    "do_IRQ",
    "__do_softirq",
    "handle_softirqs",
    "el0_interrupt",
    "el1_interrupt",
    "gic_handle_irq",
];

impl Parsed {
    pub fn of(chunk: &Chunk) -> Parsed {
        let text = text_of(&chunk.bytes);
        let (mut parsed, mut open, mut last_frame) = (Parsed::default(), None::<Open<'_>>, None::<KnownFrame>);
        let mut known: HashMap<&str, KnownFrame> = HashMap::default();
        let unended = Some(unended_line(&text)).filter(|line| !line.trim().is_empty());
        let whole = unended.filter(|line| line.ends_with(')'));
        for line in whole_lines(&text).chain(whole) {
            parsed.lines += 1;
            if let Some(frame) = known.get(line).copied().or_else(|| parsed.other_line(line, &mut open, &mut known)) {
                // `--inline` prints each inlined call as a frame, before the function that holds the address.
                if open.as_ref().is_some_and(|open| parsed.named.batch.frames.len() > open.first_frame)
                    && last_frame.is_some_and(|last| last.is_inlined && last.address == frame.address)
                {
                    parsed.named.batch.frames.pop();
                }
                parsed.named.batch.frames.push(frame.place);
                last_frame = Some(frame);
            }
        }
        let is_cut = unended.is_some() && whole.is_none();
        if is_cut {
            parsed.diagnostics.note(
                Trouble::Truncated,
                Place::Line(parsed.lines + 1),
                "the last line is not whole, and is left out",
            );
        }
        let cut_inside_stack = is_cut && unended.is_some_and(|line| line.starts_with(['\t', ' ']));
        if let Some(open) = open.filter(|open| {
            !cut_inside_stack || !open.heading.rest.is_empty() || parsed.named.batch.frames.len() > open.first_frame
        }) {
            let truncated = cut_inside_stack && parsed.named.batch.frames.len() > open.first_frame;
            parsed.close(open, truncated, &mut known);
        }
        parsed
    }

    /// Deals with a line that is not yet known as a frame, and returns it if it is one.
    fn other_line<'a>(
        &mut self,
        line: &'a str,
        open: &mut Option<Open<'a>>,
        known: &mut HashMap<&'a str, KnownFrame>,
    ) -> Option<KnownFrame> {
        let heading = Heading::parse(line);
        if heading.is_some() || line.trim_ascii().is_empty() {
            open.take().into_iter().for_each(|open| self.close(open, false, known));
            *open =
                heading.map(|heading| Open { heading, first_frame: self.named.batch.frames.len(), line: self.lines });
        } else if let Some(comment) = line.strip_prefix('#') {
            self.comments.push(comment.to_owned());
        } else if let Some(frame) = self.frame(line, known) {
            return Some(frame);
        } else if open.is_some() && line.starts_with([' ', '\t']) {
            self.diagnostics.unused("source lines and other notes on samples", 1);
        } else {
            self.diagnostics.note(
                Trouble::BadRecord,
                Place::Line(self.lines),
                format!("{} is no sample", excerpt(line)),
            );
        }
        None
    }

    fn frame<'a>(&mut self, line: &'a str, known: &mut HashMap<&'a str, KnownFrame>) -> Option<KnownFrame> {
        let frame = Frame::parse(line)?;
        let place = self.place(&frame);
        Some(*known.entry(line).or_insert(KnownFrame {
            place,
            address: frame.address,
            is_inlined: frame.module == Some("inlined"),
        }))
    }

    fn place(&mut self, frame: &Frame<'_>) -> u32 {
        let (symbol, module) = (frame.symbol.unwrap_or(UNKNOWN), frame.module.unwrap_or(UNKNOWN));
        self.named.place(symbol, module, frame.address)
    }

    fn close<'a>(
        &mut self,
        Open { heading, first_frame, line }: Open<'a>,
        truncated: bool,
        known: &mut HashMap<&'a str, KnownFrame>,
    ) {
        let Heading { comm, pid, tid, cpu, ts, period, event, rest } = heading;
        if let Some(record) = event.and_then(|event| event.strip_prefix("PERF_RECORD_")) {
            return match rest.strip_prefix("lost ").and_then(|count| count.trim().parse().ok()) {
                Some(lost) => self.diagnostics.count(Trouble::LostSamples, lost),
                None => self.diagnostics.unused(record, 1),
            };
        }
        let tracepoint = event.and_then(perf_event::tracepoint);
        if self.named.batch.frames.len() == first_frame {
            // Without call chains the frame shares the heading's line.
            let leaf =
                tracepoint.is_none().then(|| known.get(rest).copied().or_else(|| self.frame(rest, known))).flatten();
            let place = leaf.map_or_else(|| self.place(&Frame::default()), |leaf| leaf.place);
            self.named.batch.frames.push(place);
        }
        let (event, index) = (event.unwrap_or("samples"), self.named.batch.samples.len());
        let sample = Sample {
            ts: ts.unwrap_or(0),
            dur: period.filter(|_| perf_event::is_clock(event)),
            period: period.unwrap_or(1),
            cpu,
            pid,
            tid,
            comm: Some(comm).filter(|comm| !comm.is_empty()).map(|comm| self.named.batch.intern(comm)),
            event: self.named.batch.intern(event),
            leaf: self.named.batch.frames[first_frame],
            frames: first_frame..self.named.batch.frames.len(),
            truncated,
        };
        self.named.batch.samples.push(sample);
        self.has_times |= ts.is_some();
        if let Some((name, ts)) = tracepoint.zip(ts).filter(|_| !rest.is_empty()) {
            let symbol = |place: &u32| self.named.symbol(*place);
            let mut symbols = self.named.batch.frames[first_frame..].iter().map(symbol);
            let in_interrupt = name.starts_with("sched_wak")
                && symbols.any(|symbol| INTERRUPT_ENTRIES.iter().any(|entry| symbol.starts_with(entry)));
            let mut fields = Vec::new();
            ftrace::split_fields(name, rest, &mut fields);
            let context = Context {
                ts,
                cpu: cpu.unwrap_or(UNKNOWN_CPU),
                tid: tid.unwrap_or(0),
                pid,
                stack: Some(index as u32),
                in_interrupt,
            };
            if let Err(malformed) = self.events.push(&Event { context, comm: Some(comm), name, fields: &fields }) {
                self.diagnostics.note(Trouble::BadRecord, Place::Line(line), format!("{name}: {malformed}"));
            }
        }
    }
}
