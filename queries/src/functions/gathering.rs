//! What the aggregates share that keep a list of pairs for each group.

use std::fmt::Debug;
use std::hash::Hash;

use datafusion::arrow::array::{Array, ArrayRef, BooleanArray};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::Result;
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};

use super::groups::{Aggregate, each_row_alone, passes};
use super::{integers, lists};

pub(super) type Pairs = Vec<(i64, i64)>;

/// Its arguments are two integers, or a list as in a state.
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

impl<G: Gathering> Aggregate for G {
    type Groups = Groups<G>;

    fn return_type(&self) -> DataType {
        self.output()
    }

    fn state_parts(&self) -> Vec<(&'static str, DataType)> {
        vec![("pairs", lists::list_type(&G::FIELDS))]
    }

    fn groups(&self, count: usize) -> Groups<G> {
        Groups { gathering: *self, pairs: vec![Vec::new(); count], held: 0 }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Groups<G> {
    gathering: G,
    pairs: Vec<Pairs>,
    held: usize,
}

impl<G: Gathering> Groups<G> {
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
        each_row_alone(self.gathering.groups(0), values, filter)
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> Result<ArrayRef> {
        Ok(self.gathering.evaluate(self.take(emit_to)))
    }

    fn size(&self) -> usize {
        self.pairs.capacity() * size_of::<Pairs>() + self.held * size_of::<(i64, i64)>()
    }
}
