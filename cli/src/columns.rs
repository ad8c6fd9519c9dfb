//! Takes the columns of a query's rows as Rust values.

use arrow::array::{AsArray, Float64Array, Int64Array, RecordBatch, StringViewArray};
use arrow::compute::cast;
use arrow::datatypes::DataType;

use crate::error::Result;

pub fn texts(rows: &RecordBatch, column: &str) -> Result<StringViewArray> {
    Ok(cast(&rows[column], &DataType::Utf8View)?.as_string_view().clone())
}

pub fn integers(rows: &RecordBatch, column: &str) -> Result<Int64Array> {
    Ok(cast(&rows[column], &DataType::Int64)?.as_primitive().clone())
}

pub fn numbers(rows: &RecordBatch, column: &str) -> Result<Float64Array> {
    Ok(cast(&rows[column], &DataType::Float64)?.as_primitive().clone())
}

/// For each row, the locations of its stack, innermost first.
pub fn stacks(rows: &RecordBatch) -> impl Iterator<Item = &[i64]> {
    let lists = rows["locations"].as_list::<i32>();
    let all: &[i64] = lists.values().as_primitive::<arrow::datatypes::Int64Type>().values();
    lists.value_offsets().windows(2).map(|ends| &all[ends[0] as usize..ends[1] as usize])
}
