//! Finds the header row under any title lines, and what each column is.

use tracelake_schema::Clock;

use super::delimited::{self, Dialect};
use crate::Options;
use crate::chunks::text_of;
use crate::error::{Fault, Place, Result};

/// The row that names a `start_tsc` column.
pub(super) struct HeaderRow {
    separator: u8,
    cells: Vec<String>,
    line: u64,
    bytes: u64,
}

pub(super) fn find(head: &[u8]) -> Option<HeaderRow> {
    let mut bytes = 0;
    (1..).zip(head.split_inclusive(|&byte| byte == b'\n')).find_map(|(line, row)| {
        bytes += row.len() as u64;
        let text = text_of(row).to_lowercase();
        if !text.contains("tsc") || text.trim_start().starts_with('#') {
            return None;
        }
        b",;\t|".iter().find_map(|&separator| {
            let cells: Vec<_> =
                delimited::split_row(&text, separator).iter().map(|cell| cell.replace(' ', "_")).collect();
            let is_header = cells.len() > 2 && cells.iter().any(|cell| stem(cell) == "start_tsc");
            is_header.then_some(HeaderRow { separator, cells, line, bytes })
        })
    })
}

fn stem(cell: &str) -> &str {
    cell.split('.').next().unwrap_or(cell)
}

pub(super) struct Header {
    pub dialect: Dialect,
    pub clock: Clock,
    pub name: usize,
    pub start: usize,
    pub end: usize,
    pub pid: Option<usize>,
    pub tid: Option<usize>,
    /// Where the header row ends.
    pub line: u64,
    pub bytes: u64,
}

impl Header {
    pub fn parse(row: HeaderRow, options: &Options) -> Result<Header> {
        let fault = |cause: String| Fault::Unreadable {
            place: Place::Line(row.line),
            cause,
            remedy: "the header is name,start_tsc.CLOCK,end_tsc[,pid][,tid]",
        };
        let column = |name: &str| row.cells.iter().position(|cell| stem(cell) == name);
        let required = |name: &str| column(name).ok_or_else(|| fault(format!("no column is named {name}")));
        let (name, start, end) = (required("name")?, required("start_tsc")?, required("end_tsc")?);
        let clock = match row.cells[start].split_once('.') {
            Some((_, clock)) => clock.parse::<Clock>().map_err(|unknown| fault(unknown.to_string()))?,
            None => {
                options.clock.ok_or_else(|| fault("start_tsc names no clock, and there is no --clock".to_owned()))?
            }
        };
        if clock.counts_ticks() && options.tick_rate.is_none() {
            return Err(Fault::NeedsTickRate);
        }
        let (pid, tid) = (column("pid"), column("tid"));
        let times = [start, end].into_iter().filter(|_| clock != Clock::Utc);
        let integers = times.chain(pid).chain(tid).collect();
        let dialect = Dialect { separator: row.separator, columns: row.cells.len(), integers };
        Ok(Header { dialect, clock, name, start, end, pid, tid, line: row.line, bytes: row.bytes })
    }
}
