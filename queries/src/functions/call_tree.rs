//! `call_tree(locations, weight, samples, dur, min_percent)`: merges stacks into a tree, from the outermost frame in.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, UInt32Array};
use datafusion::arrow::datatypes::{DataType, Float64Type, UInt32Type};
use datafusion::common::utils::SingleRowListArrayBuilder;
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::{Accumulator, AggregateUDF, Volatility, create_udaf};
use tracelake_schema::Kind;

use super::lists::{self, ListsBuilder};
use super::stacks::{Sums, add, functions_on, sums_at};

const STATE: [&str; 4] = ["depth", "weight", "samples", "dur"];
const NODE: [&str; 9] =
    ["node", "parent", "depth", "function_id", "weight", "samples", "dur", "self_weight", "self_dur"];

pub(super) fn function() -> AggregateUDF {
    let inputs = vec![Kind::IntList.data_type(), DataType::Int64, DataType::Int64, DataType::Int64, DataType::Float64];
    let state =
        Arc::new(vec![lists::list_type(&STATE), DataType::new_large_list(DataType::UInt32, true), DataType::Float64]);
    create_udaf(
        "call_tree",
        inputs,
        Arc::new(lists::list_type(&NODE)),
        Volatility::Immutable,
        Arc::new(|_| Ok(Box::new(Stacks::default()))),
        state,
    )
}

/// The tree is built last, from the top, so that no branch under the floor is ever followed.
#[derive(Debug, Default)]
struct Stacks {
    /// The functions of each stack in turn, outermost first.
    frames: Vec<u32>,
    stacks: Vec<(Range<usize>, Sums)>,
    min_percent: f64,
}

/// The stacks that pass through one node, as a range of the working order.
struct Branch {
    function: u32,
    members: Range<usize>,
    total: Sums,
}

impl Stacks {
    fn push(&mut self, functions: impl Iterator<Item = u32>, sums: Sums) {
        let (start, mut last) = (self.frames.len(), None);
        // A function that calls itself stays one node.
        self.frames.extend(functions.filter(|function| last.replace(*function) != Some(*function)));
        self.stacks.push((start..self.frames.len(), sums));
    }

    fn note_min_percent(&mut self, values: &ArrayRef) {
        self.min_percent = values.as_primitive::<Float64Type>().iter().flatten().fold(self.min_percent, f64::max);
    }

    /// Sorts these members by their function at `depth`. Gives the sums of those that end before it, and the others' branches.
    fn split(&self, order: &mut [(Option<u32>, usize)], members: Range<usize>, depth: usize) -> (Sums, Vec<Branch>) {
        let (mut start, order) = (members.start, &mut order[members]);
        for (function, stack) in order.iter_mut() {
            *function = self.frames[self.stacks[*stack].0.clone()].get(depth).copied();
        }
        order.sort_by_key(|(function, _)| *function);
        let (mut own, mut branches) = ([0; 3], Vec::new());
        for group in order.chunk_by(|a, b| a.0 == b.0) {
            let mut total = [0; 3];
            group.iter().for_each(|(_, stack)| add(&mut total, self.stacks[*stack].1));
            match group[0].0 {
                Some(function) => branches.push(Branch { function, members: start..start + group.len(), total }),
                None => own = total,
            }
            start += group.len();
        }
        (own, branches)
    }
}

impl Accumulator for Stacks {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        self.note_min_percent(&values[4]);
        for (row, sums) in sums_at(&values[1..]).enumerate() {
            self.push(functions_on(&values[0], row).rev().map(|function| function as u32), sums);
        }
        Ok(())
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        let Stacks { frames, stacks, min_percent } = std::mem::take(self);
        let mut list = ListsBuilder::new(STATE);
        list.push(stacks.iter().map(|(frames, [weight, samples, dur])| [frames.len() as i64, *weight, *samples, *dur]));
        let frames = SingleRowListArrayBuilder::new(Arc::new(UInt32Array::from(frames))).build_large_list_scalar();
        Ok(vec![ScalarValue::try_from_array(&list.finish(), 0)?, frames, min_percent.into()])
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        self.note_min_percent(&states[2]);
        for row in 0..states[0].len() {
            let mut start = self.frames.len();
            self.frames.extend(states[1].as_list::<i64>().value(row).as_primitive::<UInt32Type>().values());
            for [depth, weight, samples, dur] in lists::records(&states[0], row) {
                self.stacks.push((start..start + depth as usize, [weight, samples, dur]));
                start += depth as usize;
            }
        }
        Ok(())
    }

    /// Each node is followed by its children, the heaviest first.
    fn evaluate(&mut self) -> Result<ScalarValue> {
        let whole: f64 = self.stacks.iter().map(|(_, sums)| sums[0] as f64).sum();
        let floor = whole * self.min_percent / 100.0;
        let mut order: Vec<_> = (0..self.stacks.len()).map(|stack| (None, stack)).collect();
        let (mut rows, mut waiting) = (Vec::new(), Vec::new());
        let mut descend = |waiting: &mut Vec<_>, members, parent: i64, depth: usize| {
            let (own, mut branches) = self.split(&mut order, members, depth);
            branches.retain(|branch| branch.total[0] as f64 >= floor);
            branches.sort_unstable_by_key(|branch| (branch.total[0], Reverse(branch.function)));
            waiting.extend(branches.into_iter().map(|branch| (branch, parent, depth)));
            own
        };
        descend(&mut waiting, 0..self.stacks.len(), 0, 0);
        while let Some((Branch { function, members, total: [weight, samples, dur] }, parent, depth)) = waiting.pop() {
            let number = rows.len() as i64 + 1;
            let own = descend(&mut waiting, members, number, depth + 1);
            rows.push([number, parent, depth as i64, function.into(), weight, samples, dur, own[0], own[2]]);
        }
        let mut nodes = ListsBuilder::new(NODE);
        nodes.push(rows);
        ScalarValue::try_from_array(&nodes.finish(), 0)
    }

    fn size(&self) -> usize {
        size_of_val(&*self.frames) + size_of_val(&*self.stacks)
    }
}
