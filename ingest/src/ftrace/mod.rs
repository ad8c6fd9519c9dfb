//! ftrace's text: tracefs `trace` and `trace_pipe`, `trace-cmd report`, atrace and systrace.

mod fields;
mod line;
mod remarks;
mod wrappers;

use tracelake_schema::time::is_date;
use tracelake_schema::{Clock, Recorder};

pub(crate) use self::fields::split_fields;
use self::line::{Line, Time};
use self::remarks::Remark;
use self::wrappers::Wrapper;
use crate::chunks::{Chunk, Chunks, after_last_line, text_of, unended_line, whole_lines};
use crate::diagnostics::{Diagnostics, Trouble, excerpt};
use crate::error::{Fault, Place, Result};
use crate::formats::Format;
use crate::input::Input;
use crate::kernel::{self, Batch, Context, Event, Field, What};
use crate::sink::Sink;
use crate::{Options, pipeline};

pub(crate) const FORMAT: Format = Format { name: "ftrace-text", title: "ftrace text", recognises, read };

fn recognises(head: &[u8]) -> bool {
    let text = text_of(head);
    Wrapper::of(head).is_some()
        || whole_lines(&text).take(200).any(|line| line.starts_with("# tracer: ") || Line::parse(line).is_some())
}

fn read(input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<()> {
    let wrapper = Wrapper::of(&input.head);
    let mut lines = wrapper.map_or(Ok(0), |wrapper| wrapper.unwrap(input))?;
    if input.head.starts_with(b"# tracer: function_graph") {
        let cause = "this is the output of the function_graph tracer".to_owned();
        return Err(Fault::Unreadable { place: Place::Line(1), cause, remedy: "record events, with the nop tracer" });
    }
    sink.recording.recorder = Recorder::Ftrace;
    sink.recording.resolution_ns = 1000;

    let (options, mut trace, mut cpus) = (sink.options, kernel::Trace::default(), None);
    let mut chunks = Chunks::new(input, after_last_line);
    pipeline::run(
        || chunks.next(),
        |chunk| Parsed::of(&chunk, wrapper == Some(Wrapper::Html), options),
        |parsed| {
            sink.diagnostics.absorb(parsed.diagnostics, lines);
            lines += parsed.lines;
            cpus = cpus.or(parsed.cpus);
            if parsed.has_nanoseconds {
                sink.recording.resolution_ns = 1;
            }
            trace.add_in_order(parsed.batch, sink)
        },
    )?;
    trace.finish(sink)?;
    // `trace-cmd record --date` gives dates.
    let usual = if trace.span().is_some_and(|span| is_date(span.start)) { Clock::Utc } else { Clock::Local };
    sink.recording.clock = options.clock.unwrap_or(usual);
    trace.write_threads(sink);
    sink.platform_fact("cpus", None, &cpus.unwrap_or(trace.cpus()).to_string());
    Ok(())
}

#[derive(Default)]
struct Parsed {
    batch: Batch,
    diagnostics: Diagnostics,
    lines: u64,
    cpus: Option<usize>,
    has_nanoseconds: bool,
    /// The last event held free text, which may go on in the next line.
    in_message: bool,
}

impl Parsed {
    fn of(chunk: &Chunk, is_html: bool, options: &Options) -> Result<Parsed> {
        let text = text_of(&chunk.bytes);
        let mut parsed = Parsed { batch: Batch::with_capacity(text.len() / 100), ..Parsed::default() };
        let mut fields = Vec::new();
        let unended = Some(unended_line(&text)).filter(|line| !line.trim().is_empty() && !is_html);
        let whole = unended.filter(|line| ends_like_an_earlier_line(line, &text));
        for line in whole_lines(&text).chain(whole) {
            parsed.lines += 1;
            let line = if is_html { wrappers::from_script(line) } else { line };
            match Line::parse(line) {
                Some(event) => parsed.add_event(&event, &mut fields, options)?,
                None => parsed.add_other(line, is_html),
            }
        }
        if unended.is_some() && whole.is_none() {
            parsed.diagnostics.note(
                Trouble::Truncated,
                Place::Line(parsed.lines + 1),
                "the last line is not whole, and is left out",
            );
        }
        Ok(parsed)
    }

    #[inline]
    fn add_event<'a>(&mut self, line: &Line<'a>, fields: &mut Vec<Field<'a>>, options: &Options) -> Result<()> {
        let ts = match line.time {
            Time::Nanoseconds(ts) => ts,
            Time::Ticks(ticks) => options.ticks_to_ns(ticks).ok_or(Fault::NeedsTickRate)?,
        };
        self.has_nanoseconds |= ts % 1000 != 0;
        self.in_message = line.name == kernel::MARKER_EVENT;
        split_fields(line.name, line.payload, fields);
        let event = Event { context: Context { ts, ..line.context }, comm: line.comm, name: line.name, fields };
        if let Err(malformed) = self.batch.push(&event) {
            self.diagnostics.note(
                Trouble::BadRecord,
                Place::Line(self.lines),
                format!("{}: {malformed}", excerpt(line.name)),
            );
        }
        Ok(())
    }

    fn add_other(&mut self, line: &str, is_html: bool) {
        match Remark::parse(line) {
            Some(Remark::Lost { cpu, events }) => {
                self.diagnostics.count(Trouble::LostEvents, events);
                self.batch.signal(Context { cpu, ..Context::default() }, What::Lost);
            }
            Some(Remark::Header { overwritten, cpus }) => {
                self.diagnostics.count(Trouble::LostEvents, overwritten);
                self.cpus = cpus;
            }
            Some(Remark::StackFrame) => self.diagnostics.unused("lines of stack traces", 1),
            Some(Remark::Other) => {}
            None if is_html => {}
            None if self.in_message => self.diagnostics.unused("further lines of markers", 1),
            None => self.diagnostics.note(
                Trouble::BadRecord,
                Place::Line(self.lines),
                format!("{} is no event", excerpt(line)),
            ),
        }
    }
}

/// The kernel ends every line, but an editor may not. A last line is taken as whole if another
/// of the same event ends in the same word.
fn ends_like_an_earlier_line(last: &str, text: &str) -> bool {
    let ending = |line| Line::parse(line).map(|event| (event.name, event.payload.rsplit(' ').next()));
    let ours = ending(last);
    ours.is_some() && whole_lines(text).any(|line| ending(line) == ours)
}
