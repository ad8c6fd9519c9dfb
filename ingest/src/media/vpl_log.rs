//! The VPL runtime's perf log: one file of ENTER and EXIT lines for each thread.

use tracelake_schema::tables::{Task, Thread};
use tracelake_schema::{Clock, Span};

use super::{DOMAIN, role};
use crate::chunks::text_of;
use crate::diagnostics::Trouble;
use crate::error::Result;
use crate::formats::Format;
use crate::input::Input;
use crate::lines::each_line;
use crate::open_tasks::OpenTasks;
use crate::sink::Sink;

pub(crate) const FORMAT: Format = Format { name: "vpl-perf-log", title: "the VPL perf log", recognises, read };

fn recognises(head: &[u8]) -> bool {
    text_of(head).lines().take(8).any(|line| Line::parse(line).is_some())
}

struct Line<'a> {
    name: &'a str,
    enters: bool,
    ts: i64,
    job: Option<i64>,
}

impl Line<'_> {
    fn parse(line: &str) -> Option<Line<'_>> {
        let (task, rest) = line.split_once("TimeStamp:")?;
        let (name, edge) = task.trim().rsplit_once(": ").filter(|(_, edge)| matches!(*edge, "ENTER" | "EXIT"))?;
        let number = |text: &str| text.split_whitespace().next()?.parse::<i64>().ok();
        let after = |label| number(rest.split_once(label)?.1);
        // `Freq` is in ticks per millisecond.
        let ts = (i128::from(number(rest)?) * 1_000_000).checked_div(after("Freq:")?.into())?.try_into().ok()?;
        // Two ids on a line are joined with nothing between them, and so are too large.
        let job = after("Async Task ID:").filter(|id| u32::try_from(*id).is_ok());
        Some(Line { name, enters: edge == "ENTER", ts, job })
    }
}

/// From `perf_details_pid7_tid-8.txt`. That `tid` is no kernel's, so it is made negative, as no real one is.
fn ids(file_name: &str) -> Option<(i64, i64)> {
    let (pid, tid) = file_name.split_once("_pid")?.1.split('.').next()?.split_once("_tid")?;
    Some((pid.parse().ok()?, -2 - i64::from(tid.parse::<i64>().ok()? as u32)))
}

fn read(input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<()> {
    let file_name = input.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let (pid, tid) = ids(&file_name)
        .map_or_else(|| (None, crate::chrome::id_of_label(file_name.as_bytes())), |(pid, tid)| (Some(pid), tid));
    let (mut open, mut span) = (OpenTasks::<(), String>::default(), None);
    each_line(input, sink, |text, place, sink| {
        let Some(Line { name, enters, ts, job }) = Line::parse(text) else {
            return sink.diagnostics.note(Trouble::BadRecord, place, "it is no ENTER or EXIT with a time");
        };
        Span::at(ts).add_to(&mut span);
        if enters {
            open.begin((), ts, name.to_owned());
        } else if let Some((ts, dur, _)) = open.end(&(), ts, |open| open == name) {
            let (tid, domain) = (Some(tid), Some(DOMAIN));
            sink.rows.push(Task { ts, dur, pid, tid, domain, name, kind: "task", role: role(name), job });
        }
    })?;
    open.forget();
    sink.diagnostics.count(Trouble::Unpaired, open.unpaired);
    sink.rows.push(Thread { pid, tid, process: None, thread: None, leader: pid.unwrap_or(tid), target: false });
    span.inspect(|span| sink.covers_media(*span));
    sink.recording.clock = Clock::Mono;
    sink.recording.resolution_ns = 1;
    Ok(())
}
