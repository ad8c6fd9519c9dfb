//! Reads a chunk of rows, and tells what is wrong with those that it cannot.

use tracelake_schema::Rows;

use super::counters::Readings;
use super::delimited::{self, Block, Cell, Column};
use super::header::key;
use super::intervals::{ByOwner, Interval};
use super::layout::{End, Layout};
use super::timestamp::{self, Misread};
use crate::chunks::{after_last_line, text_of};
use crate::diagnostics::{Diagnostics, Trouble, excerpt};
use crate::error::{Fault, Place};

#[derive(Default)]
pub(super) struct Parsed {
    pub rows: Rows,
    pub threads: Vec<(Option<i64>, i64)>,
    pub diagnostics: Diagnostics,
    pub lines: u64,
    pub ambiguity: Option<Ambiguity>,
}

/// A cell that could be read in a way that is wrong. It stops the import.
pub(super) struct Ambiguity {
    line: u64,
    cause: String,
    remedy: &'static str,
}

impl Ambiguity {
    pub fn after(self, lines: u64) -> Fault {
        Fault::Unreadable { place: Place::Line(lines + self.line), cause: self.cause, remedy: self.remedy }
    }
}

enum BadRow<'a> {
    Cell(Misread, Cell<'a>),
    Shape(&'static str),
}

struct Columns<'a> {
    time: Column<'a>,
    name: Column<'a>,
    end: Column<'a>,
    pid: Column<'a>,
    tid: Column<'a>,
    gpu: Column<'a>,
    first: Column<'a>,
    extra: Column<'a>,
    counters: Vec<Column<'a>>,
}

#[derive(Default)]
struct Gathered<'a> {
    intervals: ByOwner<'a>,
    readings: Readings,
}

pub(super) fn parse(bytes: &[u8], layout: &Layout) -> Parsed {
    let mut parsed = Parsed::default();
    let text = text_of(bytes);
    let (whole, last) = text.split_at(after_last_line(text.as_bytes()).unwrap_or(0));
    let is_cut = is_cut(whole, last, layout);
    let blocks = delimited::blocks(if is_cut { whole } else { &text }, &layout.dialect);
    let mut gathered = Gathered::default();
    for block in &blocks {
        parse_block(block, layout, &mut gathered, &mut parsed);
        parsed.lines += memchr::memchr_iter(b'\n', block.bytes).count() as u64;
    }
    if is_cut {
        let cause = "the last row is not whole, and is left out";
        parsed.diagnostics.note(Trouble::Truncated, Place::Line(parsed.lines + 1), cause);
    }
    parsed.threads = gathered.intervals.write(&mut parsed.rows);
    gathered.readings.write(layout, &mut parsed.rows);
    parsed
}

fn parse_block<'a>(block: &'a Block<'_>, layout: &Layout, gathered: &mut Gathered<'a>, parsed: &mut Parsed) {
    let Some(rows) = block.rows() else {
        let cause = format!("its quotes do not match: {}", excerpt(&text_of(block.bytes)));
        return parsed.diagnostics.note(Trouble::BadRecord, Place::Line(parsed.lines + 1), cause);
    };
    let intervals = layout.intervals.as_ref();
    let columns = Columns {
        time: block.column(Some(layout.time)),
        name: block.column(intervals.map(|intervals| intervals.name)),
        end: block.column(intervals.map(|intervals| intervals.end.column())),
        pid: block.column(layout.pid),
        tid: block.column(layout.tid),
        gpu: block.column(layout.gpu.flatten()),
        first: block.column(Some(0)),
        extra: block.column(Some(layout.dialect.columns)),
        counters: layout.counters.iter().map(|counter| block.column(Some(counter.index))).collect(),
    };
    for row in 0..rows {
        let Err(bad) = columns.read(row, layout, gathered) else { continue };
        if columns.holds_no_data(row, layout) {
            continue;
        }
        let line = parsed.lines + row as u64 + 1;
        let (cause, remedy) = match bad {
            BadRow::Shape(cause) => (cause.to_owned(), None),
            BadRow::Cell(misread, Cell::Text(text)) => {
                let (what, remedy) = misread.words();
                (format!("{} {what}", excerpt(text)), remedy)
            }
            BadRow::Cell(..) => ("a time or a value is missing or out of range".to_owned(), None),
        };
        match remedy {
            Some(remedy) => drop(parsed.ambiguity.get_or_insert(Ambiguity { line, cause, remedy })),
            None => parsed.diagnostics.note(Trouble::BadRecord, Place::Line(line), cause),
        }
    }
}

impl<'a> Columns<'a> {
    #[inline(always)]
    fn read(&self, row: usize, layout: &Layout, gathered: &mut Gathered<'a>) -> Result<(), BadRow<'a>> {
        let time = |column: &Column<'a>| {
            let cell = column.cell(row);
            layout.timebase.read(cell).map_err(|misread| BadRow::Cell(misread, cell))
        };
        let id = |column: &Column<'a>| match column.cell(row) {
            Cell::Empty => Ok(None),
            cell => timestamp::integer(cell).map(Some).map_err(|misread| BadRow::Cell(misread, cell)),
        };
        if self.extra.cell(row) != Cell::Empty {
            return Err(BadRow::Shape(
                "it has more cells than the header; put a cell that holds the separator in quotes",
            ));
        }
        let (ts, owner) = (time(&self.time)?, (id(&self.pid)?, id(&self.tid)?));
        let mut interval = None;
        if let Some(intervals) = &layout.intervals {
            let dur = match intervals.end {
                End::Time(_) => time(&self.end)?.checked_sub(ts),
                End::Length(_, scale) => {
                    let cell = self.end.cell(row);
                    let dur = timestamp::scaled(cell, scale).map_err(|misread| BadRow::Cell(misread, cell))?;
                    ts.checked_add(dur).and(Some(dur))
                }
            };
            let dur = dur.filter(|dur| *dur >= 0).ok_or(BadRow::Shape("it ends before it starts"))?;
            let Cell::Text(name) = self.name.cell(row) else { return Err(BadRow::Shape("it has no name")) };
            interval = Some(Interval { name, ts, dur });
        }
        if !self.counters.is_empty() {
            let about = (ts, owner, id(&self.gpu)?.unwrap_or(0));
            let pushed = gathered.readings.push(&self.counters, row, about, layout);
            pushed.map_err(|(misread, cell)| BadRow::Cell(misread, cell))?;
        }
        if let Some(interval) = interval {
            gathered.intervals.push(owner, interval);
        }
        Ok(())
    }

    /// An empty row, a comment, or the header again where files were joined.
    fn holds_no_data(&self, row: usize, layout: &Layout) -> bool {
        let mut cells = [&self.name, &self.time, &self.end].into_iter().chain(&self.counters);
        cells.all(|column| column.cell(row) == Cell::Empty)
            || matches!(self.time.cell(row), Cell::Text(title) if key(title) == key(&layout.time_title))
            || matches!(self.first.cell(row), Cell::Text(text) if text.starts_with('#'))
    }
}

/// Whether a last row with no newline was cut by the end of the file, and not just typed so.
/// It was if it lacks cells, or if its last cell is only the start of what earlier rows have there.
fn is_cut(earlier: &str, last: &str, layout: &Layout) -> bool {
    if last.trim().is_empty() || last.starts_with('#') {
        return false;
    }
    let separator = char::from(layout.dialect.separator);
    let ending = |row: &str| row.rsplit(separator).next().unwrap_or_default().trim().to_owned();
    let (ours, theirs): (_, Vec<_>) = (ending(last), earlier.lines().map(ending).collect());
    let cells_expected = earlier.lines().map(|row| row.split(separator).count()).filter(|&cells| cells > 2).min();
    last.split(separator).count() < cells_expected.unwrap_or(layout.dialect.columns).min(layout.dialect.columns)
        || !ours.is_empty() && !theirs.contains(&ours) && theirs.iter().any(|cell| cell.starts_with(&ours))
}
