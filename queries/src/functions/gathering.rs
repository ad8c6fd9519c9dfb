//! What the aggregates share that keep a list of pairs for each group.

use std::fmt::Debug;
use std::hash::Hash;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, BooleanArray};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::Result;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, EmitTo, GroupsAccumulator, Signature, Volatility,
};

use super::groups::{OneGroup, each_row_alone, passes};
use super::{integers, lists};

pub(super) type Pairs = Vec<(i64, i64)>;

pub(super) trait Gathering: Copy + Debug + Eq + Hash + Send + Sync + 'static {
    /// Of the records in a state.
    const FIELDS: [&str; 2];

    fn output(self) -> DataType;
    /// Takes a row's two arguments, or a record of a list.
    fn add(self, pairs: &mut Pairs, record: [i64; 2]);
    /// A list of records for each group.
    fn state(self, groups: Vec<Pairs>) -> ArrayRef;
    fn evaluate(self, groups: Vec<Pairs>) -> ArrayRef;
}

/// `inputs` are two integers, or a list as in a state.
pub(super) fn function(name: &'static str, inputs: Vec<DataType>, gathering: impl Gathering) -> AggregateUDF {
    Function { name, signature: Signature::exact(inputs, Volatility::Immutable), gathering }.into()
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Function<G> {
    name: &'static str,
    signature: Signature,
    gathering: G,
}

impl<G: Gathering> AggregateUDFImpl for Function<G> {
    fn name(&self) -> &str {
        self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.gathering.output())
    }

    fn state_fields(&self, arguments: StateFieldsArgs<'_>) -> Result<Vec<FieldRef>> {
        Ok(vec![Arc::new(Field::new(format!("{}[pairs]", arguments.name), lists::list_type(&G::FIELDS), true))])
    }

    fn accumulator(&self, _: AccumulatorArgs<'_>) -> Result<Box<dyn Accumulator>> {
        Ok(Box::new(OneGroup(Groups::new(self.gathering, 1))))
    }

    fn groups_accumulator_supported(&self, arguments: AccumulatorArgs<'_>) -> bool {
        !arguments.is_distinct
    }

    fn create_groups_accumulator(&self, _: AccumulatorArgs<'_>) -> Result<Box<dyn GroupsAccumulator>> {
        Ok(Box::new(Groups::new(self.gathering, 0)))
    }
}

#[derive(Clone, Debug)]
struct Groups<G> {
    gathering: G,
    pairs: Vec<Pairs>,
    held: usize,
}

impl<G: Gathering> Groups<G> {
    fn new(gathering: G, groups: usize) -> Self {
        Groups { gathering, pairs: vec![Vec::new(); groups], held: 0 }
    }

    #[inline]
    fn add(&mut self, group: usize, record: [i64; 2]) {
        let pairs = &mut self.pairs[group];
        self.held -= pairs.len();
        self.gathering.add(pairs, record);
        self.held += pairs.len();
    }

    fn take(&mut self, emit_to: EmitTo) -> Vec<Pairs> {
        let taken = emit_to.take_needed(&mut self.pairs);
        self.held -= taken.iter().map(Vec::len).sum::<usize>();
        taken
    }
}

impl<G: Gathering> GroupsAccumulator for Groups<G> {
    fn update_batch(
        &mut self,
        values: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        group_count: usize,
    ) -> Result<()> {
        self.pairs.resize(group_count, Vec::new());
        let rows = groups.iter().copied().enumerate().filter(|&(row, _)| passes(filter, row));
        if let [first, second] = values {
            let (first, second) = (integers(first), integers(second));
            rows.filter(|&(row, _)| first.is_valid(row) && second.is_valid(row))
                .for_each(|(row, group)| self.add(group, [first.value(row), second.value(row)]));
        } else {
            rows.for_each(|(row, group)| lists::records(&values[0], row).for_each(|record| self.add(group, record)));
        }
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], group_count: usize) -> Result<()> {
        self.update_batch(states, groups, None, group_count)
    }

    fn state(&mut self, emit_to: EmitTo) -> Result<Vec<ArrayRef>> {
        Ok(vec![self.gathering.state(self.take(emit_to))])
    }

    fn convert_to_state(&self, values: &[ArrayRef], filter: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        each_row_alone(Groups::new(self.gathering, 0), values, filter)
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> Result<ArrayRef> {
        Ok(self.gathering.evaluate(self.take(emit_to)))
    }

    fn size(&self) -> usize {
        self.pairs.capacity() * size_of::<Pairs>() + self.held * size_of::<(i64, i64)>()
    }
}
