//! Sums and means of floats that keep what each addition rounds off.
//!
//! Cores take rows in no fixed order, so the last digits of a plain sum differ from one run to the next.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Float64Array, Int64Array};
use datafusion::arrow::datatypes::{DataType, Float64Type};
use datafusion::common::Result;
use datafusion::logical_expr::utils::AggregateOrderSensitivity;
use datafusion::logical_expr::{AggregateUDF, EmitTo, GroupsAccumulator};

use super::groups::{Aggregate, each_row_alone, function, passes};
use super::integers;

pub(super) fn all() -> impl Iterator<Item = AggregateUDF> {
    ["sum", "avg"].into_iter().filter_map(in_place_of)
}

/// The one for DataFusion's function of this name.
pub(crate) fn in_place_of(name: &str) -> Option<AggregateUDF> {
    let (own_name, is_mean) = match name {
        "sum" => ("compensated_sum", false),
        "avg" => ("compensated_avg", true),
        _ => return None,
    };
    Some(function(own_name, vec![DataType::Float64], Compensated { is_mean }))
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Compensated {
    is_mean: bool,
}

impl Aggregate for Compensated {
    type Groups = Sums;
    const ORDER: AggregateOrderSensitivity = AggregateOrderSensitivity::Insensitive;

    fn return_type(&self) -> DataType {
        DataType::Float64
    }

    fn state_parts(&self) -> Vec<(&'static str, DataType)> {
        vec![("rounded", DataType::Float64), ("lost", DataType::Float64), ("count", DataType::Int64)]
    }

    fn groups(&self, count: usize) -> Sums {
        Sums::new(self.is_mean, count)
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
