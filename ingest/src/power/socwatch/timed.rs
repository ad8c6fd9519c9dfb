//! A section of the timed report. A row's time marks the end of the interval that began at the row above.

use tracelake_schema::Rows;
use tracelake_schema::tables::Counter;

use super::cells;
use super::figures::{domain, idle_measure};
use crate::chunks::{Chunk, text_of, whole_lines};
use crate::csv::number::{decimal, scaled};
use crate::csv::{TimeUnit, split_unit};
use crate::diagnostics::{Diagnostics, Trouble};
use crate::error::{Place, Result};
use crate::pipeline;
use crate::power::measure;
use crate::sink::Sink;

const RATE: &str = " : Instantaneous rate";
const USUAL_ROW_BYTES: usize = 56;

#[derive(Clone)]
pub(super) struct Section {
    separator: char,
    scope: Option<String>,
    /// The power of ten that makes its times nanoseconds.
    scale: u32,
    /// Those after the sample's number and time; None for the rounded duration.
    columns: Vec<Option<Column>>,
    last_end: Option<i64>,
}

#[derive(Clone)]
struct Column {
    name: String,
    unit: Option<String>,
    kind: &'static str,
    measure: Option<&'static str>,
    label: Option<String>,
}

/// A row begins with its number.
pub(super) fn is_row(line: &[u8]) -> bool {
    line.iter().find(|byte| !matches!(byte, b' ' | b'"')).is_some_and(u8::is_ascii_digit)
}

impl Section {
    pub fn new(title: &str, header: &str, separator: char, energies: &mut Vec<String>) -> Option<Section> {
        let mut header = cells(header, separator).skip(1);
        let scale = split_unit(header.next()?).1?.parse::<TimeUnit>().ok()?.0;
        let (title, is_rate) = title.strip_suffix(RATE).map_or((title, false), |title| (title, true));
        let (metric, scope) = title.rsplit_once(" - ").map_or((title, None), |(metric, scope)| (metric, Some(scope)));
        let lower = metric.to_lowercase();
        // The rate section repeats the energy section above it.
        let is_twin = is_rate && energies.iter().any(|earlier| earlier == title);
        let column = |heading: &str| {
            let (own, unit) = split_unit(heading);
            let mut column = Column {
                name: format!("{metric} {own}"),
                unit: unit.map(str::to_owned),
                kind: "level",
                measure: None,
                label: None,
            };
            match unit.and_then(measure::of_unit) {
                _ if own.eq_ignore_ascii_case("Duration") => return None,
                Some(measure::POWER) => {
                    let is_energy = unit.is_some_and(measure::is_energy);
                    (column.name, column.kind) =
                        if is_energy { (metric.to_owned(), "delta") } else { (format!("{metric} rate"), "level") };
                    column.label = domain(&lower).filter(|_| !is_twin).map(str::to_owned);
                    column.measure = column.label.as_ref().and(Some(measure::POWER));
                    energies.extend(is_energy.then(|| title.to_owned()));
                }
                Some(other) => {
                    (column.name, column.measure, column.unit) = (metric.to_owned(), Some(other), Some("°C".to_owned()))
                }
                None if unit == Some("%") => {
                    column.measure = idle_measure(lower.trim_end_matches(" - residency percentage"));
                    column.label = column.measure.map(|_| own.trim_end_matches(" Residency").to_owned());
                }
                None => {}
            }
            Some(column)
        };
        Some(Section {
            separator,
            scope: scope.map(str::to_owned),
            scale,
            columns: header.map(column).collect(),
            last_end: None,
        })
    }

    /// Reads chunks that hold only rows on all cores, and returns the first that holds anything else.
    pub fn read_ahead(
        &mut self,
        mut next: impl FnMut() -> Result<Option<Chunk>> + Send,
        line_number: &mut u64,
        sink: &mut Sink<'_>,
    ) -> Result<Option<Chunk>> {
        let mut other = None;
        let take = || {
            let Some(chunk) = next()? else { return Ok(None) };
            let bytes = &chunk.bytes;
            let starts_row = |end: usize| is_row(&bytes[end + 1..]);
            let holds_only_rows = |lines: &[u8]| is_row(lines) && memchr::memchr_iter(b'\n', lines).all(starts_row);
            if !bytes.strip_suffix(b"\n").is_some_and(holds_only_rows) {
                other = Some(chunk);
                return Ok(None);
            }
            // The next chunk begins at the time of this one's last readable row.
            let (before, mut unused) = (self.clone(), Rows::default());
            bytes.rsplit(|byte| *byte == b'\n').find_map(|line| self.read(text_of(line).trim_end(), &mut unused));
            Ok(Some((chunk, before)))
        };
        let parse = |(chunk, mut section): (Chunk, Section)| {
            let (mut rows, mut diagnostics, mut lines) = (Rows::default(), Diagnostics::default(), 0);
            rows.expect::<Counter<'_>>(chunk.bytes.len() / USUAL_ROW_BYTES);
            for line in whole_lines(&text_of(&chunk.bytes)) {
                lines += 1;
                section.add(line, Place::Line(lines), &mut rows, &mut diagnostics);
            }
            Ok((rows, diagnostics, lines))
        };
        pipeline::run(take, parse, |(mut rows, diagnostics, lines)| {
            sink.diagnostics.absorb(diagnostics, *line_number);
            *line_number += lines;
            Ok(sink.writer.write(&mut rows)?)
        })?;
        Ok(other)
    }

    pub fn add(&mut self, line: &str, place: Place, rows: &mut Rows, diagnostics: &mut Diagnostics) {
        if self.read(line, rows).is_none() {
            diagnostics.note(Trouble::BadRecord, place, "its time is missing, or before that of the row above");
        }
    }

    fn read(&mut self, line: &str, rows: &mut Rows) -> Option<()> {
        let mut cells = cells(line, self.separator);
        let end = scaled(cells.nth(1)?, self.scale).filter(|end| *end >= self.last_end.unwrap_or(0))?;
        // The first row is the baseline: it ends no interval.
        let ts = self.last_end.replace(end).unwrap_or(end);
        for (cell, column) in cells.zip(&self.columns).filter(|(cell, _)| !cell.is_empty()) {
            let Some(Column { name, unit, kind, measure, label }) = column else { continue };
            let reading =
                Counter { ts, dur: Some(end - ts), name, scope: self.scope.as_deref(), kind, ..Counter::default() };
            match decimal(cell) {
                Some(value) => rows.push(Counter {
                    value,
                    unit: unit.as_deref(),
                    measure: *measure,
                    label: label.as_deref(),
                    ..reading
                }),
                // A word, such as a wakeup's reason, is counted.
                None => rows.push(Counter { name: &format!("{name} {cell}"), value: 1.0, kind: "delta", ..reading }),
            }
        }
        Some(())
    }
}
