//! `call_tree(locations, weight, samples, dur, min_percent)`: merges stacks into a tree, from the outermost frame in.

use std::cmp::Reverse;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray};
use datafusion::arrow::datatypes::{DataType, Float64Type};
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::{Accumulator, AggregateUDF, Volatility, create_udaf};
use foldhash::HashMap;
use tracelake_schema::Kind;

use super::integers;
use super::lists::{self, ListsBuilder};
use super::stacks::functions_on;

const STATE: [&str; 5] = ["parent", "function_id", "weight", "samples", "dur"];
const NODE: [&str; 9] =
    ["node", "parent", "depth", "function_id", "weight", "samples", "dur", "self_weight", "self_dur"];

pub(super) fn function() -> AggregateUDF {
    let inputs = vec![Kind::IntList.data_type(), DataType::Int64, DataType::Int64, DataType::Int64, DataType::Float64];
    let state = Arc::new(vec![lists::list_type(&STATE), DataType::Float64]);
    create_udaf(
        "call_tree",
        inputs,
        Arc::new(lists::list_type(&NODE)),
        Volatility::Immutable,
        Arc::new(|_| Ok(Box::new(Tree::new()))),
        state,
    )
}

/// Weight, samples and time.
type Sums = [i64; 3];

fn add(to: &mut Sums, more: Sums) {
    to.iter_mut().zip(more).for_each(|(sum, more)| *sum = sum.saturating_add(more));
}

#[derive(Debug)]
struct Node {
    parent: u32,
    function: u32,
    /// Of the stacks that end here.
    own: Sums,
}

/// Node 0 is the root, and a node comes after its parent.
#[derive(Debug)]
struct Tree {
    nodes: Vec<Node>,
    children: HashMap<(u32, u32), u32>,
    min_percent: f64,
}

impl Tree {
    fn new() -> Tree {
        Tree {
            nodes: vec![Node { parent: 0, function: u32::MAX, own: [0; 3] }],
            children: HashMap::default(),
            min_percent: 0.0,
        }
    }

    fn child(&mut self, parent: u32, function: u32) -> u32 {
        // A function that calls itself stays one node.
        if self.nodes[parent as usize].function == function {
            return parent;
        }
        *self.children.entry((parent, function)).or_insert_with(|| {
            self.nodes.push(Node { parent, function, own: [0; 3] });
            self.nodes.len() as u32 - 1
        })
    }

    fn note_min_percent(&mut self, values: &ArrayRef) {
        self.min_percent = values.as_primitive::<Float64Type>().iter().flatten().fold(self.min_percent, f64::max);
    }
}

impl Accumulator for Tree {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        self.note_min_percent(&values[4]);
        let columns = [1, 2, 3].map(|at| integers(&values[at]));
        for row in 0..values[0].len() {
            let leaf =
                functions_on(&values[0], row).rev().fold(0, |parent, function| self.child(parent, function as u32));
            add(
                &mut self.nodes[leaf as usize].own,
                columns.map(|column| if column.is_valid(row) { column.value(row) } else { 0 }),
            );
        }
        Ok(())
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        let mut nodes = ListsBuilder::new(STATE);
        nodes.push(
            self.nodes[1..]
                .iter()
                .map(|node| [node.parent.into(), node.function.into(), node.own[0], node.own[1], node.own[2]]),
        );
        Ok(vec![ScalarValue::try_from_array(&nodes.finish(), 0)?, self.min_percent.into()])
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        self.note_min_percent(&states[1]);
        for row in 0..states[0].len() {
            let mut ours = vec![0];
            for [parent, function, weight, samples, dur] in lists::records(&states[0], row) {
                let node = self.child(ours[parent as usize], function as u32);
                add(&mut self.nodes[node as usize].own, [weight, samples, dur]);
                ours.push(node);
            }
        }
        Ok(())
    }

    /// Each node is followed by its children, the heaviest first.
    fn evaluate(&mut self) -> Result<ScalarValue> {
        let mut totals: Vec<Sums> = self.nodes.iter().map(|node| node.own).collect();
        for (at, node) in self.nodes.iter().enumerate().skip(1).rev() {
            let total = totals[at];
            add(&mut totals[node.parent as usize], total);
        }
        let floor = totals[0][0] as f64 * self.min_percent / 100.0;
        let mut kept: Vec<usize> = (1..self.nodes.len()).filter(|&at| totals[at][0] as f64 >= floor).collect();
        kept.sort_unstable_by_key(|&at| (self.nodes[at].parent, totals[at][0], Reverse(self.nodes[at].function)));
        let children = |parent: usize| {
            let up_to = |limit: usize| kept.partition_point(|&at| (self.nodes[at].parent as usize) < limit);
            &kept[up_to(parent)..up_to(parent + 1)]
        };
        let (mut rows, mut waiting) = (Vec::new(), children(0).iter().map(|&at| (at, 0, 0)).collect::<Vec<_>>());
        while let Some((at, parent, depth)) = waiting.pop() {
            let (node, number, [weight, samples, dur]) = (&self.nodes[at], rows.len() as i64 + 1, totals[at]);
            rows.push([number, parent, depth, node.function.into(), weight, samples, dur, node.own[0], node.own[2]]);
            waiting.extend(children(at).iter().map(|&child| (child, number, depth + 1)));
        }
        let mut nodes = ListsBuilder::new(NODE);
        nodes.push(rows);
        ScalarValue::try_from_array(&nodes.finish(), 0)
    }

    fn size(&self) -> usize {
        self.nodes.capacity() * size_of::<Node>() + self.children.capacity() * 13
    }
}
