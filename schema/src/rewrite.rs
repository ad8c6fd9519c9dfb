//! Brings rows to the schema, source, timeline and clock that their file must have.

use std::fs::File;
use std::path::Path;

use arrow::array::{ArrayRef, Int64Array, RecordBatch, new_null_array};
use arrow::compute::cast;
use arrow::compute::kernels::numeric::add;
use arrow::datatypes::Field;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use crate::error::At;
use crate::rows::STAMPS;
use crate::{Error, Result, SourceWriter, tables};

/// What the writer sets on each row.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Stamp {
    pub source: i64,
    pub timeline: i64,
    pub shift_ns: i64,
}

/// The batch's values for one of the file's columns.
pub(crate) fn conformed(batch: &RecordBatch, table: &str, field: &Field, shift_ns: i64) -> Result<ArrayRef> {
    Ok(match batch.column_by_name(field.name()) {
        None => new_null_array(field.data_type(), batch.num_rows()),
        Some(times) if shift_ns != 0 && tables::is_time(table, field.name()) => {
            add(times, &Int64Array::new_scalar(shift_ns)).map_err(|_| Error::TimeOverflow(table.to_owned()))?
        }
        Some(values) if values.data_type() == field.data_type() => values.clone(),
        Some(values) => cast(values, field.data_type())?,
    })
}

/// Passes a stored file's rows through `writer`, which stamps them anew.
pub(crate) fn copy_rows(path: &Path, table: &str, writer: &mut SourceWriter) -> Result<()> {
    let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(path).at(path)?)?;
    let own_columns = ProjectionMask::roots(reader.parquet_schema(), STAMPS.len()..reader.schema().fields().len());
    for batch in reader.with_projection(own_columns).with_batch_size(16 * 1024).build()? {
        writer.write_batch(table, batch?)?;
    }
    Ok(())
}
