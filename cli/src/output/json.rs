//! An array of row objects, one to a line.

use std::collections::HashSet;
use std::io::Write;

use arrow::array::RecordBatch;
use arrow::json::WriterBuilder;
use arrow::json::writer::LineDelimited;

use crate::error::Result;

pub struct Writer<'a> {
    out: &'a mut dyn Write,
    has_rows: bool,
}

impl<'a> Writer<'a> {
    pub fn new(out: &'a mut dyn Write) -> Writer<'a> {
        Writer { out, has_rows: false }
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let mut lines = WriterBuilder::new().with_explicit_nulls(true).build::<_, LineDelimited>(Vec::new());
        lines.write(&with_distinct_names(batch)?)?;
        for line in lines.into_inner().split(|&byte| byte == b'\n').filter(|line| !line.is_empty()) {
            self.out.write_all(if std::mem::replace(&mut self.has_rows, true) { b",\n" } else { b"[\n" })?;
            self.out.write_all(line)?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        Ok(self.out.write_all(if self.has_rows { b"\n]" } else { b"[]" })?)
    }
}

/// A join can yield two columns named `ts`, and a JSON parser would keep only one. The second becomes `ts_2`.
pub fn with_distinct_names(batch: &RecordBatch) -> Result<RecordBatch> {
    let mut taken = HashSet::new();
    let columns = batch.schema_ref().fields().iter().zip(batch.columns()).map(|(field, column)| {
        let mut names =
            (1..).map(|number| if number == 1 { field.name().clone() } else { format!("{}_{number}", field.name()) });
        (names.find(|name| taken.insert(name.clone())).unwrap_or_default(), column.clone())
    });
    Ok(RecordBatch::try_from_iter(columns)?)
}
