//! Sums and means of floats that keep what each addition rounds off.
//!
//! Cores take rows in no fixed order, so the last digits of a plain sum differ from one run to the next.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Float64Array, Int64Array};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Float64Type};
use datafusion::common::Result;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::utils::AggregateOrderSensitivity;
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, EmitTo, GroupsAccumulator, Signature, Volatility,
};

use super::groups::{OneGroup, each_row_alone, passes};
use super::integers;

pub(super) fn all() -> impl Iterator<Item = AggregateUDF> {
    ["sum", "avg"].into_iter().filter_map(in_place_of)
}

/// The one for DataFusion's function of this name.
pub(crate) fn in_place_of(name: &str) -> Option<AggregateUDF> {
    let signature = || Signature::exact(vec![DataType::Float64], Volatility::Immutable);
    matches!(name, "sum" | "avg").then(|| Function { is_mean: name == "avg", signature: signature() }.into())
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Function {
    is_mean: bool,
    signature: Signature,
}

impl AggregateUDFImpl for Function {
    fn name(&self) -> &str {
        if self.is_mean { "compensated_avg" } else { "compensated_sum" }
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(DataType::Float64)
    }

    fn state_fields(&self, arguments: StateFieldsArgs<'_>) -> Result<Vec<FieldRef>> {
        let field = |(part, kind)| Arc::new(Field::new(format!("{}[{part}]", arguments.name), kind, true));
        Ok([("rounded", DataType::Float64), ("lost", DataType::Float64), ("count", DataType::Int64)].map(field).into())
    }

    fn accumulator(&self, _: AccumulatorArgs<'_>) -> Result<Box<dyn Accumulator>> {
        Ok(Box::new(OneGroup(Sums::new(self.is_mean, 1))))
    }

    fn groups_accumulator_supported(&self, arguments: AccumulatorArgs<'_>) -> bool {
        !arguments.is_distinct
    }

    fn create_groups_accumulator(&self, _: AccumulatorArgs<'_>) -> Result<Box<dyn GroupsAccumulator>> {
        Ok(Box::new(Sums::new(self.is_mean, 0)))
    }

    fn order_sensitivity(&self) -> AggregateOrderSensitivity {
        AggregateOrderSensitivity::Insensitive
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Sum {
    rounded: f64,
    lost: f64,
    count: i64,
}

impl Sum {
    /// By Knuth's TwoSum, which finds the error of an addition exactly.
    #[inline]
    fn add(&mut self, more: Sum) {
        let rounded = self.rounded + more.rounded;
        let taken = rounded - self.rounded;
        let error = (self.rounded - (rounded - taken)) + (more.rounded - taken);
        *self = Sum { rounded, lost: self.lost + (more.lost + error), count: self.count + more.count };
    }

    fn total(self) -> Option<f64> {
        // The error of an infinite sum is no number.
        (self.count > 0).then(|| self.rounded + if self.lost.is_finite() { self.lost } else { 0.0 })
    }
}

#[derive(Clone, Debug)]
struct Sums {
    is_mean: bool,
    all: Vec<Sum>,
}

impl Sums {
    fn new(is_mean: bool, groups: usize) -> Sums {
        Sums { is_mean, all: vec![Sum::default(); groups] }
    }
}

impl GroupsAccumulator for Sums {
    fn update_batch(
        &mut self,
        values: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        group_count: usize,
    ) -> Result<()> {
        self.all.resize(group_count, Sum::default());
        let values = values[0].as_primitive::<Float64Type>();
        for (row, &group) in groups.iter().enumerate().filter(|&(row, _)| values.is_valid(row) && passes(filter, row)) {
            self.all[group].add(Sum { rounded: values.value(row), lost: 0.0, count: 1 });
        }
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], group_count: usize) -> Result<()> {
        self.all.resize(group_count, Sum::default());
        let [rounded, lost] = [0, 1].map(|at| states[at].as_primitive::<Float64Type>().values());
        for (row, (&group, &count)) in groups.iter().zip(integers(&states[2]).values()).enumerate() {
            self.all[group].add(Sum { rounded: rounded[row], lost: lost[row], count });
        }
        Ok(())
    }

    fn state(&mut self, emit_to: EmitTo) -> Result<Vec<ArrayRef>> {
        let sums = emit_to.take_needed(&mut self.all);
        Ok(vec![
            Arc::new(Float64Array::from_iter_values(sums.iter().map(|sum| sum.rounded))),
            Arc::new(Float64Array::from_iter_values(sums.iter().map(|sum| sum.lost))),
            Arc::new(Int64Array::from_iter_values(sums.iter().map(|sum| sum.count))),
        ])
    }

    fn convert_to_state(&self, values: &[ArrayRef], filter: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        each_row_alone(Sums::new(self.is_mean, 0), values, filter)
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> Result<ArrayRef> {
        let outcome = |sum: Sum| Some(sum.total()? / if self.is_mean { sum.count as f64 } else { 1.0 });
        Ok(Arc::new(emit_to.take_needed(&mut self.all).into_iter().map(outcome).collect::<Float64Array>()))
    }

    fn size(&self) -> usize {
        self.all.capacity() * size_of::<Sum>()
    }
}
