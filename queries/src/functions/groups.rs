//! What the aggregates share that work on many groups at once.

use std::fmt::Debug;
use std::hash::Hash;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, BooleanArray};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::utils::AggregateOrderSensitivity;
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, EmitTo, GroupsAccumulator, Signature, Volatility,
};

pub(super) trait Aggregate: Debug + Eq + Hash + Send + Sync + 'static {
    type Groups: GroupsAccumulator + Clone + Debug + Sync;
    const ORDER: AggregateOrderSensitivity = AggregateOrderSensitivity::HardRequirement;

    fn return_type(&self) -> DataType;
    fn state_parts(&self) -> Vec<(&'static str, DataType)>;
    /// So many groups with no rows.
    fn groups(&self, count: usize) -> Self::Groups;
}

pub(super) fn function(name: &'static str, inputs: Vec<DataType>, aggregate: impl Aggregate) -> AggregateUDF {
    Function { name, signature: Signature::exact(inputs, Volatility::Immutable), aggregate }.into()
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Function<A> {
    name: &'static str,
    signature: Signature,
    aggregate: A,
}

impl<A: Aggregate> AggregateUDFImpl for Function<A> {
    fn name(&self) -> &str {
        self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.aggregate.return_type())
    }

    fn state_fields(&self, arguments: StateFieldsArgs<'_>) -> Result<Vec<FieldRef>> {
        let field = |(part, kind)| Arc::new(Field::new(format!("{}[{part}]", arguments.name), kind, true));
        Ok(self.aggregate.state_parts().into_iter().map(field).collect())
    }

    fn accumulator(&self, _: AccumulatorArgs<'_>) -> Result<Box<dyn Accumulator>> {
        Ok(Box::new(OneGroup(self.aggregate.groups(1))))
    }

    fn groups_accumulator_supported(&self, arguments: AccumulatorArgs<'_>) -> bool {
        !arguments.is_distinct
    }

    fn create_groups_accumulator(&self, _: AccumulatorArgs<'_>) -> Result<Box<dyn GroupsAccumulator>> {
        Ok(Box::new(self.aggregate.groups(0)))
    }

    fn order_sensitivity(&self) -> AggregateOrderSensitivity {
        A::ORDER
    }
}

#[inline]
pub(super) fn passes(filter: Option<&BooleanArray>, row: usize) -> bool {
    filter.is_none_or(|filter| filter.is_valid(row) && filter.value(row))
}

/// The states of as many groups as there are rows.
pub(super) fn each_row_alone(
    mut empty: impl GroupsAccumulator,
    values: &[ArrayRef],
    filter: Option<&BooleanArray>,
) -> Result<Vec<ArrayRef>> {
    let rows = values[0].len();
    empty.update_batch(values, &(0..rows).collect::<Vec<_>>(), filter, rows)?;
    empty.state(EmitTo::All)
}

/// Serves without `GROUP BY`, and in a window.
#[derive(Debug)]
struct OneGroup<A>(A);

impl<A: GroupsAccumulator + Clone + Debug + Sync> Accumulator for OneGroup<A> {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        self.0.update_batch(values, &vec![0; values[0].len()], None, 1)
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        self.0.merge_batch(states, &vec![0; states[0].len()], 1)
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        self.0.clone().state(EmitTo::All)?.iter().map(|column| ScalarValue::try_from_array(column, 0)).collect()
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        // A window frame asks again and again, so this must not use the state up.
        ScalarValue::try_from_array(&self.0.clone().evaluate(EmitTo::All)?, 0)
    }

    fn size(&self) -> usize {
        self.0.size()
    }
}
