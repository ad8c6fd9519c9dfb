//! Turns a chunk of rows into tasks and frames.

use foldhash::HashMap;
use tracelake_schema::tables::Task;
use tracelake_schema::{Clock, Rows};

use super::delimited::{self, Block, Cell, Column};
use super::header::Header;
use super::timestamp::{self, Misread};
use crate::Options;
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

struct Interval<'a> {
    name: &'a str,
    ts: i64,
    dur: i64,
}

/// Process and thread.
type Owner = (Option<i64>, Option<i64>);

#[derive(Default)]
struct ByOwner<'a> {
    groups: Vec<(Owner, Vec<Interval<'a>>)>,
    places: HashMap<Owner, usize>,
    /// By the low bits of the thread, the group that was last right. It spares nearly all hashing.
    guesses: [[usize; 16]; 16],
}

impl<'a> ByOwner<'a> {
    #[inline(always)]
    fn push(&mut self, owner: Owner, interval: Interval<'a>) {
        let guess = &mut self.guesses.as_flattened_mut()[usize::from(owner.1.unwrap_or(0) as u8)];
        if self.groups.get(*guess).is_none_or(|(guessed, _)| *guessed != owner) {
            *guess = *self.places.entry(owner).or_insert_with(|| {
                self.groups.push((owner, Vec::new()));
                self.groups.len() - 1
            });
        }
        self.groups[*guess].1.push(interval);
    }
}

struct Columns<'a> {
    name: Column<'a>,
    start: Column<'a>,
    end: Column<'a>,
    pid: Column<'a>,
    tid: Column<'a>,
    extra: Column<'a>,
}

pub(super) fn parse(bytes: &[u8], header: &Header, options: &Options) -> Parsed {
    let mut parsed = Parsed::default();
    let text = text_of(bytes);
    let (whole, last) = text.split_at(after_last_line(text.as_bytes()).unwrap_or(0));
    let is_cut = is_cut(whole, last, header);
    let blocks = delimited::blocks(if is_cut { whole } else { &text }, &header.dialect);
    // A thread's times rise steadily, so rows grouped by thread take a fifth less room.
    let mut by_owner = ByOwner::default();
    for block in &blocks {
        parse_block(block, header, options, &mut by_owner, &mut parsed);
        parsed.lines += memchr::memchr_iter(b'\n', block.bytes).count() as u64;
    }
    if is_cut {
        parsed.diagnostics.note(
            Trouble::Truncated,
            Place::Line(parsed.lines + 1),
            "the last row is not whole, and is left out",
        );
    }
    parsed.rows.expect::<Task<'_>>(by_owner.groups.iter().map(|(_, intervals)| intervals.len()).sum());
    for ((pid, tid), intervals) in by_owner.groups {
        parsed.threads.extend(tid.map(|tid| (pid, tid)));
        for Interval { name, ts, dur } in intervals {
            let (domain, kind) = if tid.is_some() { (None, "task") } else { (Some(name), "frame") };
            parsed.rows.push(Task { ts, dur, pid, tid, domain, name, kind, role: "annotation", job: None });
        }
    }
    parsed
}

fn parse_block<'a>(
    block: &'a Block<'_>,
    header: &Header,
    options: &Options,
    by_owner: &mut ByOwner<'a>,
    parsed: &mut Parsed,
) {
    let Some(rows) = block.rows() else {
        let cause = format!("its quotes do not match: {}", excerpt(&text_of(block.bytes)));
        return parsed.diagnostics.note(Trouble::BadRecord, Place::Line(parsed.lines + 1), cause);
    };
    let columns = Columns {
        name: block.column(Some(header.name)),
        start: block.column(Some(header.start)),
        end: block.column(Some(header.end)),
        pid: block.column(header.pid),
        tid: block.column(header.tid),
        extra: block.column(Some(header.dialect.columns)),
    };
    for row in 0..rows {
        let bad = match columns.interval(row, header.clock, options) {
            Ok((owner, interval)) => {
                by_owner.push(owner, interval);
                continue;
            }
            Err(_) if columns.holds_no_data(row) => continue,
            Err(bad) => bad,
        };
        let line = parsed.lines + row as u64 + 1;
        let (cause, remedy) = match bad {
            BadRow::Shape(cause) => (cause.to_owned(), None),
            BadRow::Cell(misread, Cell::Text(text)) => {
                let (what, remedy) = match misread {
                    Misread::Invalid => ("is not a time or an id", None),
                    Misread::Rounded => {
                        ("has lost digits", Some("import the collector's own file, not one that a spreadsheet saved"))
                    }
                    Misread::DayOrMonthFirst => {
                        ("may have the day or the month first", Some("write dates as YYYY-MM-DD"))
                    }
                };
                (format!("{} {what}", excerpt(text)), remedy)
            }
            BadRow::Cell(..) => ("a time is missing or out of range".to_owned(), None),
        };
        match remedy {
            Some(remedy) => drop(parsed.ambiguity.get_or_insert(Ambiguity { line, cause, remedy })),
            None => parsed.diagnostics.note(Trouble::BadRecord, Place::Line(line), cause),
        }
    }
}

impl<'a> Columns<'a> {
    #[inline(always)]
    fn interval(&self, row: usize, clock: Clock, options: &Options) -> Result<(Owner, Interval<'a>), BadRow<'a>> {
        let time = |column: &Column<'a>| {
            let cell = column.cell(row);
            let time = match clock {
                Clock::Utc => timestamp::utc(cell),
                _ if clock.counts_ticks() => {
                    timestamp::integer(cell).and_then(|ticks| options.ticks_to_ns(ticks).ok_or(Misread::Invalid))
                }
                _ => timestamp::integer(cell),
            };
            time.map_err(|misread| BadRow::Cell(misread, cell))
        };
        let id = |column: &Column<'a>| match column.cell(row) {
            Cell::Empty => Ok(None),
            cell => timestamp::integer(cell).map(Some).map_err(|misread| BadRow::Cell(misread, cell)),
        };
        if self.extra.cell(row) != Cell::Empty {
            return Err(BadRow::Shape(
                "it has more cells than the header; put a name that holds the separator in quotes",
            ));
        }
        let (ts, end) = (time(&self.start)?, time(&self.end)?);
        let dur = end.checked_sub(ts).filter(|dur| *dur >= 0).ok_or(BadRow::Shape("it ends before it starts"))?;
        let Cell::Text(name) = self.name.cell(row) else { return Err(BadRow::Shape("it has no name")) };
        Ok(((id(&self.pid)?, id(&self.tid)?), Interval { name, ts, dur }))
    }

    /// An empty row, a comment, or the header again where files were joined.
    fn holds_no_data(&self, row: usize) -> bool {
        let cells = [&self.name, &self.start, &self.end].map(|column| column.cell(row));
        match cells {
            [Cell::Empty, Cell::Empty, Cell::Empty] => true,
            [_, _, Cell::Text(end)] if end.eq_ignore_ascii_case("end_tsc") => true,
            _ => cells.iter().any(|cell| matches!(cell, Cell::Text(text) if text.starts_with('#'))),
        }
    }
}

/// Whether a last row with no newline was cut by the end of the file, and not just typed so.
/// It was if it lacks cells, or if its last cell is only the start of what earlier rows have there.
fn is_cut(earlier: &str, last: &str, header: &Header) -> bool {
    if last.trim().is_empty() || last.starts_with('#') {
        return false;
    }
    let separator = char::from(header.dialect.separator);
    let ending = |row: &str| row.rsplit(separator).next().unwrap_or_default().trim().to_owned();
    let (ours, theirs): (_, Vec<_>) = (ending(last), earlier.lines().map(ending).collect());
    let cells_expected = earlier.lines().map(|row| row.split(separator).count()).filter(|&cells| cells > 2).min();
    last.split(separator).count() < cells_expected.unwrap_or(header.dialect.columns).min(header.dialect.columns)
        || !ours.is_empty() && !theirs.contains(&ours) && theirs.iter().any(|cell| cell.starts_with(&ours))
}
