//! Delimited text, through Polars. No other module knows how cells are split or quoted.

use std::io::Cursor;
use std::sync::Arc;

use polars_core::prelude::{DataFrame, DataType, Field, Int64Chunked, PolarsResult, Schema, StringChunked};
use polars_io::SerReader;
use polars_io::csv::read::{CsvEncoding, CsvReadOptions};

use crate::chunks::after_last_line;

pub(super) struct Dialect {
    pub separator: u8,
    pub columns: usize,
    /// The columns that hold whole numbers in a clean file.
    pub integers: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cell<'a> {
    Empty,
    Integer(i64),
    /// Without the spaces round it.
    Text(&'a str),
}

/// Some rows of a chunk.
pub(super) struct Block<'a> {
    pub bytes: &'a [u8],
    /// None for a line that is not delimited text.
    frame: Option<DataFrame>,
}

pub(super) enum Column<'a> {
    Integers(&'a Int64Chunked),
    Texts(&'a StringChunked),
    Absent,
}

impl Block<'_> {
    pub fn rows(&self) -> Option<usize> {
        self.frame.as_ref().map(DataFrame::height)
    }

    /// Index `Dialect::columns` gives the first cell past the header's, which should be empty.
    pub fn column(&self, index: Option<usize>) -> Column<'_> {
        let Some(column) = self.frame.as_ref().zip(index).and_then(|(frame, index)| frame.columns().get(index)) else {
            return Column::Absent;
        };
        column.i64().map(Column::Integers).or_else(|_| column.str().map(Column::Texts)).unwrap_or(Column::Absent)
    }
}

impl<'a> Column<'a> {
    #[inline]
    pub fn cell(&self, row: usize) -> Cell<'a> {
        match self {
            Column::Integers(values) => values.get(row).map_or(Cell::Empty, Cell::Integer),
            Column::Texts(values) => match values.get(row).map(str::trim) {
                None | Some("") => Cell::Empty,
                Some(text) => Cell::Text(text),
            },
            Column::Absent => Cell::Empty,
        }
    }
}

/// Splits a chunk into blocks, so that a line that Polars refuses costs only that line.
pub(super) fn blocks<'a>(bytes: &'a [u8], dialect: &Dialect) -> Vec<Block<'a>> {
    let mut found = Vec::new();
    let mut waiting = vec![bytes];
    while let Some(bytes) = waiting.pop() {
        let frame = read(bytes, dialect, &dialect.integers).or_else(|_| read(bytes, dialect, &[])).ok();
        let inner = &bytes[..bytes.len().saturating_sub(1)];
        let middle = after_last_record(&inner[..inner.len() / 2]).or_else(|| after_last_line(inner));
        match middle.filter(|_| frame.is_none()) {
            Some(middle) => waiting.extend([&bytes[middle..], &bytes[..middle]]),
            None => found.push(Block { bytes, frame }),
        }
    }
    found
}

/// The cells of one line; none if it is not delimited text.
pub(super) fn split_row(line: &str, separator: u8) -> Vec<String> {
    let columns = line.bytes().filter(|&byte| byte == separator).count() + 1;
    let frame = read(line.as_bytes(), &Dialect { separator, columns, integers: Vec::new() }, &[]).ok();
    let block = Block { bytes: line.as_bytes(), frame: frame.filter(|frame| frame.height() == 1) };
    let text = |index| match block.column(Some(index)).cell(0) {
        Cell::Text(text) => text.trim_matches('"').to_owned(),
        _ => String::new(),
    };
    block.rows().map_or_else(Vec::new, |_| (0..columns).map(text).collect())
}

fn read(bytes: &[u8], dialect: &Dialect, integers: &[usize]) -> PolarsResult<DataFrame> {
    let kind = |index| if integers.contains(&index) { DataType::Int64 } else { DataType::String };
    let schema: Schema = (0..=dialect.columns).map(|index| Field::new(index.to_string().into(), kind(index))).collect();
    CsvReadOptions::default()
        .with_has_header(false)
        .with_schema(Some(Arc::new(schema)))
        .with_infer_schema_length(Some(0))
        .with_raise_if_empty(false)
        .with_n_threads(Some(1))
        .with_rechunk(true)
        .map_parse_options(|options| {
            options
                .with_separator(dialect.separator)
                .with_truncate_ragged_lines(true)
                .with_encoding(CsvEncoding::LossyUtf8)
        })
        .into_reader_with_file_handle(Cursor::new(bytes))
        .finish()
}

/// The end of the last line that does not end inside quotes.
pub(super) fn after_last_record(bytes: &[u8]) -> Option<usize> {
    /// A quoted cell with more lines than this is taken for a stray quote.
    const MAX_LINES_IN_CELL: usize = 64;
    let last = after_last_line(bytes)?;
    let quotes = |range: &[u8]| memchr::memchr_iter(b'"', range).count();
    let (mut end, mut open) = (last, quotes(&bytes[..last]));
    for _ in 0..MAX_LINES_IN_CELL {
        if open % 2 == 0 {
            return Some(end);
        }
        let Some(earlier) = after_last_line(&bytes[..end - 1]) else { break };
        open -= quotes(&bytes[earlier..end]);
        end = earlier;
    }
    Some(last)
}
