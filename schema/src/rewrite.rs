//! Brings rows to the schema, source, timeline and clock that their file must have.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch, new_null_array};
use arrow::compute::cast;
use arrow::compute::kernels::numeric::add;
use arrow::datatypes::{Field, SchemaRef};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use crate::error::At;
use crate::{Result, SourceWriter, tables};

/// What the writer sets on each row. With no `source`, rows bring their own source and timeline.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Stamp {
    pub source: Option<i64>,
    pub timeline: i64,
    pub shift_ns: i64,
}

pub(crate) fn conform(batch: &RecordBatch, table: &str, schema: &SchemaRef, stamp: Stamp) -> Result<RecordBatch> {
    let rows = batch.num_rows();
    let column = |field: &Field| -> Result<ArrayRef> {
        Ok(match (field.name().as_str(), batch.column_by_name(field.name())) {
            ("source", None) => Arc::new(Int64Array::from_value(stamp.source.unwrap_or_default(), rows)),
            ("timeline", None) => Arc::new(Int64Array::from_value(stamp.timeline, rows)),
            (_, None) => new_null_array(field.data_type(), rows),
            (name, Some(times)) if stamp.shift_ns != 0 && tables::is_time(table, name) => {
                add(times, &Int64Array::new_scalar(stamp.shift_ns))?
            }
            (_, Some(values)) => cast(values, field.data_type())?,
        })
    };
    let columns = schema.fields().iter().map(|field| column(field)).collect::<Result<_>>()?;
    Ok(RecordBatch::try_new(schema.clone(), columns)?)
}

/// Passes a stored file's rows through `writer`, which stamps them anew.
pub(crate) fn copy_rows(path: &Path, table: &str, writer: &mut SourceWriter) -> Result<()> {
    let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(path).at(path)?)?;
    let own_columns = ProjectionMask::roots(reader.parquet_schema(), 2..reader.schema().fields().len());
    for batch in reader.with_projection(own_columns).with_batch_size(16 * 1024).build()? {
        writer.write_batch(table, batch?)?;
    }
    Ok(())
}
