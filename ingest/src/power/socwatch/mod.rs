//! SoC Watch's CSV reports: summary, timed, wakeup analysis and `Automation_Summary.csv`.
//!
//! After a preamble of `Key: value` lines, a report is blocks with an empty line between them. Each
//! table's cells go through [`figures`]; a timed section can be long, and is read as it comes.

mod automation;
mod figures;
mod preamble;
mod tables;
mod timed;

use self::preamble::Preamble;
use self::timed::Section;
use crate::chunks::{Chunks, after_last_line, text_of};
use crate::diagnostics::Trouble;
use crate::error::{Fault, Place, Result};
use crate::formats::Format;
use crate::input::Input;
use crate::lines::{self, each_line_of};
use crate::sink::Sink;

pub(crate) use self::automation::FORMAT as AUTOMATION;
pub(crate) const FORMAT: Format = Format { name: "socwatch", title: "SoC Watch's CSV", recognises, read };

/// The longest real tables have a row for each process.
const MAX_TABLE_LINES: usize = 100_000;

fn recognises(head: &[u8]) -> bool {
    text_of(head).lines().take(16).any(|line| line.to_lowercase().contains("intel(r) soc watch for"))
}

/// A spreadsheet pads rows with empty cells.
fn cells(line: &str, separator: char) -> impl Iterator<Item = &str> {
    lines::cells(line.trim_end_matches([separator, ' ']), separator)
}

fn separator(head: &[u8]) -> char {
    let text = text_of(head);
    let is_header = |line: &&str| {
        ["Sample #", "---", "Output_Name"].iter().any(|start| line.trim_start_matches('"').starts_with(start))
    };
    text.lines()
        .filter(is_header)
        .find_map(|line| line.chars().find(|letter| [',', ';', '\t'].contains(letter)))
        .unwrap_or(',')
}

#[derive(Default)]
struct Report {
    separator: char,
    preamble: Preamble,
    block: Vec<String>,
    block_start: Option<Place>,
    section: Option<Section>,
    /// The titles of the sections that gave energy.
    energies: Vec<String>,
    too_long: Option<Place>,
    has_tables: bool,
}

fn read(input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<()> {
    let mut report = Report { separator: separator(&input.head), ..Report::default() };
    let (mut chunks, mut number) = (Chunks::new(input, after_last_line), 0);
    let mut next = chunks.next()?;
    while let Some(chunk) = next {
        number = each_line_of(&chunk, number, sink, |line, place, sink| report.add(line, place, sink))?;
        next = match report.open_section() {
            Some(section) => section.read_ahead(|| chunks.next(), &mut number, sink)?,
            None => chunks.next()?,
        };
    }
    report.end_block(sink);
    report.preamble.describe(sink);
    sink.recording.has_power = true;
    if !report.has_tables && report.section.is_none() {
        sink.diagnostics.note(Trouble::BadRecord, Place::Line(1), "no table follows the preamble");
    }
    match report.too_long {
        Some(place) => Err(Fault::PastLimit { place, what: "a table", limit: format!("{MAX_TABLE_LINES} lines") }),
        None => Ok(()),
    }
}

impl Report {
    fn open_section(&mut self) -> Option<&mut Section> {
        self.section.as_mut().filter(|_| self.block.is_empty())
    }

    fn add(&mut self, line: &str, place: Place, sink: &mut Sink<'_>) {
        let separator = self.separator;
        if cells(line, separator).all(str::is_empty) {
            // A timed section goes on over an empty row: only a title ends it.
            return self.end_block(sink);
        }
        if let Some(section) = self.open_section().filter(|_| timed::is_row(line.as_bytes())) {
            section.add(line, place, &mut sink.rows, &mut sink.diagnostics);
        } else if cells(line, separator).next().is_some_and(|first| first.eq_ignore_ascii_case("Sample #")) {
            let title = self.block.pop().unwrap_or_default();
            self.end_block(sink);
            let title = title.trim_end_matches(separator).trim_matches([' ', '"']);
            self.section = Section::new(title, line, separator, &mut self.energies);
            if self.section.is_none() {
                sink.diagnostics.note(Trouble::BadRecord, place, "the section has no column of Continuous Time");
            }
        } else if self.block.len() < MAX_TABLE_LINES {
            if self.block.is_empty() {
                self.block_start = Some(place);
            }
            self.block.push(line.to_owned());
        } else {
            self.too_long.get_or_insert(place);
        }
    }

    fn end_block(&mut self, sink: &mut Sink<'_>) {
        let (block, separator) = (std::mem::take(&mut self.block), self.separator);
        match tables::parse(&block, separator) {
            Some(table) => {
                self.has_tables = true;
                figures::write(&table, 0, self.preamble.dur, sink);
            }
            None => {
                let is_reading = |line: &&String| timed::is_row(line.as_bytes()) && cells(line, separator).count() > 2;
                if let Some(place) = self.block_start.filter(|_| self.section.is_some()) {
                    for _ in block.iter().filter(is_reading) {
                        sink.diagnostics.note(
                            Trouble::BadRecord,
                            place,
                            "this line parts the rows below from their section",
                        );
                    }
                }
                block.iter().for_each(|line| self.preamble.add(line.trim_end_matches(separator), sink));
            }
        }
    }
}
