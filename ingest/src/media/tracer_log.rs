//! mfx-tracer's log. Its stamps are whole seconds, so it gives totals and no timeline.

use std::collections::BTreeMap;

use tracelake_schema::tables::Metric;
use tracelake_schema::time::parse_scaled;

use crate::chunks::text_of;
use crate::diagnostics::Trouble;
use crate::error::Result;
use crate::formats::Format;
use crate::input::Input;
use crate::lines::each_line;
use crate::sink::Sink;

pub(crate) const FORMAT: Format = Format { name: "mfx-tracer", title: "mfx-tracer's log", recognises, read };

fn recognises(head: &[u8]) -> bool {
    text_of(head).lines().take(16).any(|line| {
        let words: Vec<_> = line.split_whitespace().take(5).collect();
        matches!(words[..], [_, _, _, "mfx_tracer:" | "function:", name] if name.starts_with("MFX") || name.starts_with("dll_"))
    })
}

/// The function, its time and its status, from `function: MFXClose(3.25 msec, status=MFX_ERR_NONE) -`.
fn returned(line: &str) -> Option<(&str, i64, &str)> {
    let (name, rest) = line.split_once(" function: ")?.1.split_once('(')?;
    let (milliseconds, rest) = rest.split_once(" msec")?;
    let status = rest.split_once("status=").and_then(|(_, status)| status.split(')').next());
    Some((name, parse_scaled(milliseconds.as_bytes(), 6)?, status.unwrap_or("")))
}

fn read(input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<()> {
    let mut totals: BTreeMap<(String, String), (u64, i64)> = BTreeMap::new();
    each_line(input, sink, |line, place, sink| match returned(line) {
        Some((name, ns, status)) => {
            let (calls, total) = totals.entry((name.to_owned(), status.to_owned())).or_default();
            (*calls, *total) = (*calls + 1, total.saturating_add(ns));
        }
        None if line.contains(" msec, status=") => {
            sink.diagnostics.note(Trouble::BadRecord, place, "its function or time cannot be read");
        }
        None => {}
    })?;
    for ((name, status), (calls, ns)) in &totals {
        for (value, unit) in [(*calls as f64, "calls"), (*ns as f64, "ns")] {
            let (scope, value, unit) = (Some(status.as_str()), Some(value), Some(unit));
            sink.rows.push(Metric { section: "mfx-tracer", scope, name, value, unit, text: None });
        }
    }
    sink.recording.has_media = true;
    Ok(())
}
