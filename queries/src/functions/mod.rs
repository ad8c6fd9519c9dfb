//! The SQL functions that tracelake adds. `docs/sql.md` describes each.

mod bin_aggregates;
mod bins;
mod call_tree;
mod figures;
pub(crate) mod float_sums;
mod function_totals;
mod gathering;
mod groups;
mod heaviest;
mod lists;
pub(crate) mod nesting;
mod span_aggregates;
mod span_scalars;
pub(crate) mod spans;
pub(crate) mod stack_text;
mod stacks;
mod statistics;
mod words;

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, Int64Array};
use datafusion::arrow::datatypes::{DataType, Int64Type};
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::{ColumnarValue, ScalarUDF, Volatility, create_udf};
use datafusion::prelude::SessionContext;

pub(crate) fn register(context: &SessionContext) {
    span_scalars::all()
        .into_iter()
        .chain(stacks::all())
        .chain(words::all())
        .chain(figures::all())
        .chain([statistics::function()])
        .for_each(|function| context.register_udf(function));
    span_aggregates::all()
        .into_iter()
        .chain([call_tree::function(), function_totals::function(), heaviest::function()])
        .chain(bin_aggregates::all())
        .chain(float_sums::all())
        .for_each(|function| context.register_udaf(function));
    nesting::all().into_iter().for_each(|function| context.register_udwf(function));
}

/// A scalar function that works on whole arrays.
fn scalar(
    name: &str,
    inputs: Vec<DataType>,
    output: DataType,
    body: impl Fn(&[ArrayRef]) -> Result<ArrayRef> + Send + Sync + 'static,
) -> ScalarUDF {
    let call = move |arguments: &[ColumnarValue]| {
        let values = body(&ColumnarValue::values_to_arrays(arguments)?)?;
        match arguments.iter().all(|argument| matches!(argument, ColumnarValue::Scalar(_))) {
            true => ScalarValue::try_from_array(&values, 0).map(ColumnarValue::Scalar),
            false => Ok(ColumnarValue::Array(values)),
        }
    };
    create_udf(name, inputs, output, Volatility::Immutable, Arc::new(call))
}

fn integers(array: &ArrayRef) -> &Int64Array {
    array.as_primitive::<Int64Type>()
}
