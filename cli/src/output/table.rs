//! Columns of text, aligned.

use std::io::{self, Write};

use arrow::array::RecordBatch;
use arrow::datatypes::Schema;
use arrow::util::display::{ArrayFormatter, FormatOptions};
use unicode_width::UnicodeWidthStr;

use super::printable;
use crate::error::Result;

pub struct Column {
    pub heading: String,
    pub cells: Vec<String>,
    pub is_number: bool,
}

impl Column {
    pub fn of_texts<const N: usize>(headings: [&str; N], rows: &[[String; N]]) -> [Column; N] {
        let cells = |at: usize| rows.iter().map(|row| printable(&row[at])).collect();
        std::array::from_fn(|at| Column { heading: headings[at].to_owned(), cells: cells(at), is_number: false })
    }

    pub fn width(&self) -> usize {
        self.cells.iter().chain([&self.heading]).map(|cell| cell.width()).max().unwrap_or(0)
    }
}

pub fn write(out: &mut dyn Write, columns: &[Column], indent: &str) -> io::Result<()> {
    let widths: Vec<_> = columns.iter().map(Column::width).collect();
    write_heading(out, columns, &widths, indent)?;
    write_cells(out, columns, &widths, indent)
}

fn write_heading(out: &mut dyn Write, columns: &[Column], widths: &[usize], indent: &str) -> io::Result<()> {
    write_row(out, columns, widths, indent, |at| &columns[at].heading)?;
    let rules: Vec<_> = widths.iter().map(|&width| "─".repeat(width.min(120))).collect();
    write_row(out, columns, widths, indent, |at| &rules[at])
}

fn write_cells(out: &mut dyn Write, columns: &[Column], widths: &[usize], indent: &str) -> io::Result<()> {
    let rows = columns.first().map_or(0, |column| column.cells.len());
    (0..rows).try_for_each(|row| write_row(out, columns, widths, indent, |at| &columns[at].cells[row]))
}

fn write_row<'a>(
    out: &mut dyn Write,
    columns: &[Column],
    widths: &[usize],
    indent: &str,
    cell: impl Fn(usize) -> &'a String,
) -> io::Result<()> {
    let mut line = indent.to_owned();
    for (at, (column, width)) in columns.iter().zip(widths).enumerate() {
        let padding = " ".repeat(width.saturating_sub(cell(at).width()));
        line.extend(if column.is_number { [&padding, cell(at), "  "] } else { [cell(at), &padding, "  "] });
    }
    writeln!(out, "{}", line.trim_end())
}

/// A query's rows as they are. The first thousands set the widths, so any number can follow.
pub struct Streaming {
    columns: Vec<Column>,
    widths: Option<Vec<usize>>,
}

impl Streaming {
    const ROWS_FOR_WIDTHS: usize = 10_000;

    pub fn new(schema: &Schema) -> Streaming {
        let column = |field: &arrow::datatypes::FieldRef| Column {
            heading: printable(field.name()),
            cells: Vec::new(),
            is_number: field.data_type().is_numeric(),
        };
        Streaming { columns: schema.fields().iter().map(column).collect(), widths: None }
    }

    pub fn write(&mut self, out: &mut dyn Write, batch: &RecordBatch) -> Result<()> {
        let options = FormatOptions::default().with_null("NULL");
        let formatters: Vec<_> =
            batch.columns().iter().map(|column| ArrayFormatter::try_new(column, &options)).collect::<Result<_, _>>()?;
        let is_plan = self.columns.last().is_some_and(|column| column.heading == "plan");
        for row in 0..batch.num_rows() {
            // EXPLAIN's plans are meant to be read as lines.
            let cells: Vec<_> = formatters.iter().map(|formatter| formatter.value(row).to_string()).collect();
            let lines = if is_plan { cells.iter().map(|cell| cell.lines().count()).max().unwrap_or(1) } else { 1 };
            for (column, cell) in self.columns.iter_mut().zip(&cells) {
                match is_plan {
                    true => column.cells.extend(cell.lines().chain(std::iter::repeat("")).take(lines).map(printable)),
                    false => column.cells.push(printable(cell)),
                }
            }
        }
        if self.columns[0].cells.len() >= Self::ROWS_FOR_WIDTHS { self.finish(out) } else { Ok(()) }
    }

    pub fn finish(&mut self, out: &mut dyn Write) -> Result<()> {
        let is_first = self.widths.is_none();
        let widths = self.widths.get_or_insert_with(|| self.columns.iter().map(Column::width).collect());
        if is_first {
            write_heading(out, &self.columns, widths, "")?;
        }
        write_cells(out, &self.columns, widths, "")?;
        self.columns.iter_mut().for_each(|column| column.cells.clear());
        Ok(())
    }
}
