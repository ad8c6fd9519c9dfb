//! `Automation_Summary.csv`: a row for each run, and a column for each cell of the summary's tables.

use tracelake_schema::{Anchor, Clock};

use super::preamble::START_ERROR_NS;
use super::tables::{Cell, Table};
use super::{cells, figures, separator};
use crate::chunks::text_of;
use crate::csv::{number, utc};
use crate::diagnostics::Trouble;
use crate::error::Result;
use crate::formats::Format;
use crate::input::Input;
use crate::lines::each_line;
use crate::sink::Sink;

pub(crate) const FORMAT: Format =
    Format { name: "socwatch-automation", title: "SoC Watch's Automation_Summary.csv", recognises, read };

/// Name, time and duration.
const RUN_COLUMNS: usize = 3;

fn recognises(head: &[u8]) -> bool {
    text_of(head).lines().take(16).any(is_header)
}

fn is_header(line: &str) -> bool {
    let line = line.to_lowercase();
    line.trim_start_matches('"').starts_with("output_name") && line.contains("collection_time")
}

/// A heading is the table's title, then the name and value of each key, then the column, all joined by `_`.
/// Only the names of entities have that character in them too.
fn place(heading: &str, text: &str) -> (String, Cell) {
    let (title, rest) = heading.split_once('_').unwrap_or((heading, ""));
    let rest = rest.split_once('_').map_or(rest, |(_, rest)| rest);
    let [lower_title, lower_rest] = [title, rest].map(str::to_ascii_lowercase);
    let around = |key: &&str| lower_rest.find(key).map(|at| (&rest[..at], &rest[at + key.len()..]));
    let second_key = ["_metric type_", "_frequency (mhz)_"].iter().find_map(around);
    let (row, column) = match second_key {
        Some((first, rest)) => rest.split_once('_').map(|(second, column)| (vec![first, second], column)),
        None if lower_title.contains("sampled") || lower_title.contains("total samples") => {
            rest.rsplit_once('_').map(|(key, column)| (vec![key], column))
        }
        None => rest.split_once('_').map(|(key, column)| (vec![key], column)),
    }
    .unwrap_or((vec![""], rest));
    (
        title.to_owned(),
        Cell { row: row.into_iter().map(str::to_owned).collect(), column: column.to_owned(), text: text.to_owned() },
    )
}

fn read(input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<()> {
    let (separator, mut headings, mut first_start) = (separator(&input.head), Vec::new(), None);
    each_line(input, sink, |line, place_in_file, sink| {
        let row: Vec<_> = cells(line, separator).collect();
        if is_header(line) {
            return headings = row.into_iter().map(str::to_owned).collect();
        }
        if headings.is_empty() || row.iter().all(|cell| cell.is_empty()) {
            return;
        }
        let dur = row.get(2).and_then(|seconds| number::scaled(seconds, 9)).filter(|dur| *dur > 0);
        let Some((start, dur)) = row.get(1).and_then(|time| utc(time)).filter(|start| *start > 0).zip(dur) else {
            return sink.diagnostics.note(Trouble::BadRecord, place_in_file, "its time or duration cannot be read");
        };
        let mut tables: Vec<Table> = Vec::new();
        for (heading, text) in headings.iter().zip(&row).skip(RUN_COLUMNS).filter(|(_, text)| !text.is_empty()) {
            let (title, cell) = place(heading, text);
            match tables.last_mut().filter(|table| table.title == title) {
                Some(table) => table.cells.push(cell),
                None => tables.push(Table { title, cells: vec![cell] }),
            }
        }
        let ts = start - *first_start.get_or_insert(start);
        tables.iter().for_each(|table| figures::write(table, ts, Some(dur), sink));
    })?;
    sink.recording.has_power = true;
    let anchor = |reading| Anchor { ts: 0, clock: Clock::Utc, reading, error_ns: START_ERROR_NS };
    sink.recording.anchors.extend(first_start.map(anchor));
    Ok(())
}
