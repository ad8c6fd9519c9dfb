//! `function_totals(locations, weight, samples, dur)`: for each function, the sums over the stacks that hold it, once each.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::{Accumulator, AggregateUDF, Volatility, create_udaf};
use foldhash::HashMap;
use tracelake_schema::Kind;

use super::lists::{self, ListsBuilder};
use super::stacks::{Sums, add, functions_on, sums_at};

const TOTAL: [&str; 4] = ["function_id", "weight", "samples", "dur"];

pub(super) fn function() -> AggregateUDF {
    create_udaf(
        "function_totals",
        vec![Kind::IntList.data_type(), DataType::Int64, DataType::Int64, DataType::Int64],
        Arc::new(lists::list_type(&TOTAL)),
        Volatility::Immutable,
        Arc::new(|_| Ok(Box::new(Totals::default()))),
        Arc::new(vec![lists::list_type(&TOTAL)]),
    )
}

#[derive(Debug, Default)]
struct Totals {
    /// With the number of the last stack that was added.
    by_function: HashMap<i64, (u64, Sums)>,
    stacks: u64,
}

impl Accumulator for Totals {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        for (row, sums) in sums_at(&values[1..]).enumerate() {
            self.stacks += 1;
            for function in functions_on(&values[0], row) {
                let (last, total) = self.by_function.entry(function).or_default();
                if std::mem::replace(last, self.stacks) != self.stacks {
                    add(total, sums);
                }
            }
        }
        Ok(())
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        Ok(vec![self.evaluate()?])
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        for [function, weight, samples, dur] in (0..states[0].len()).flat_map(|row| lists::records(&states[0], row)) {
            add(&mut self.by_function.entry(function).or_default().1, [weight, samples, dur]);
        }
        Ok(())
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let mut totals: Vec<_> = self.by_function.iter().map(|(id, (_, [a, b, c]))| [*id, *a, *b, *c]).collect();
        totals.sort_unstable();
        let mut list = ListsBuilder::new(TOTAL);
        list.push(totals);
        ScalarValue::try_from_array(&list.finish(), 0)
    }

    fn size(&self) -> usize {
        self.by_function.capacity() * size_of::<(i64, u64, Sums)>()
    }
}
