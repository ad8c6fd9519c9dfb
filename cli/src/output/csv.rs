//! CSV that is safe to open in a spreadsheet.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{self, Write};

use arrow::array::RecordBatch;
use arrow::datatypes::Schema;
use arrow::util::display::{ArrayFormatter, FormatOptions};

use crate::error::Result;

pub struct Writer<'a>(csv::Writer<&'a mut dyn Write>);

impl<'a> Writer<'a> {
    pub fn new(out: &'a mut dyn Write, schema: &Schema) -> Result<Writer<'a>> {
        let mut writer = Writer(csv::Writer::from_writer(out));
        schema.fields().iter().try_for_each(|field| writer.cell(field.name(), false))?;
        writer.end_row()?;
        writer.0.flush()?;
        Ok(writer)
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let options = FormatOptions::default();
        let formatters = batch
            .columns()
            .iter()
            .map(|column| Ok((ArrayFormatter::try_new(column, &options)?, column.data_type().is_numeric())));
        let (formatters, mut text): (Vec<_>, _) = (formatters.collect::<Result<_>>()?, String::new());
        for row in 0..batch.num_rows() {
            for (formatter, is_number) in &formatters {
                text.clear();
                let _ = write!(text, "{}", formatter.value(row));
                self.cell(&text, *is_number)?;
            }
            self.end_row()?;
        }
        Ok(self.0.flush()?)
    }

    fn cell(&mut self, text: &str, is_number: bool) -> io::Result<()> {
        self.0.write_field(if is_number { text.into() } else { as_text(text) }.as_bytes()).map_err(cause)
    }

    fn end_row(&mut self) -> io::Result<()> {
        self.0.write_record(None::<&[u8]>).map_err(cause)
    }
}

/// A spreadsheet would run text that begins like a formula; an apostrophe before it prevents that.
pub fn as_text(text: &str) -> Cow<'_, str> {
    if text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

fn cause(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(cause) => cause,
        other => io::Error::other(format!("{other:?}")),
    }
}
