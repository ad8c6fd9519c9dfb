//! The functions on a stack, from its list of locations.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, Int64Array, ListArray};
use datafusion::arrow::buffer::OffsetBuffer;
use datafusion::arrow::datatypes::{DataType, Field};
use datafusion::logical_expr::ScalarUDF;
use tracelake_schema::Kind;
use tracelake_schema::tables::FUNCTION_SHIFT;

use super::{integers, scalar};

/// A stack's weight, samples and time.
pub(super) type Sums = [i64; 3];

#[inline]
pub(super) fn add(to: &mut Sums, more: Sums) {
    to.iter_mut().zip(more).for_each(|(sum, more)| *sum = sum.saturating_add(more));
}

/// Those of each row, from the first three columns.
pub(super) fn sums_at(columns: &[ArrayRef]) -> impl Iterator<Item = Sums> {
    let columns = [0, 1, 2].map(|at| integers(&columns[at]));
    (0..columns[0].len()).map(move |row| columns.map(|column| if column.is_valid(row) { column.value(row) } else { 0 }))
}

/// Innermost first.
pub(super) fn functions_on(stacks: &ArrayRef, row: usize) -> impl DoubleEndedIterator<Item = i64> + Clone + '_ {
    let stacks = stacks.as_list::<i32>();
    let range = if stacks.is_valid(row) {
        stacks.value_offsets()[row] as usize..stacks.value_offsets()[row + 1] as usize
    } else {
        0..0
    };
    integers(stacks.values()).values()[range].iter().map(|location| location >> FUNCTION_SHIFT)
}

pub(super) fn all() -> Vec<ScalarUDF> {
    let list = || Kind::IntList.data_type();
    let neighbours = |name, is_caller: bool| {
        scalar(name, vec![list(), DataType::Int64], list(), move |arguments| {
            Ok(each_once(arguments[0].len(), |row| {
                let (functions, wanted) = (functions_on(&arguments[0], row), integers(&arguments[1]).value(row));
                let calls = functions
                    .clone()
                    .zip(functions.skip(1))
                    .map(move |(callee, caller)| if is_caller { (callee, caller) } else { (caller, callee) });
                calls.filter(move |&(own, other)| own == wanted && other != wanted).map(|(_, other)| other)
            }))
        })
    };
    vec![
        scalar("function_ids", vec![list()], list(), |stacks| {
            Ok(each_once(stacks[0].len(), |row| functions_on(&stacks[0], row)))
        }),
        neighbours("caller_ids", true),
        neighbours("callee_ids", false),
    ]
}

/// A list for each row, without repeats: recursion counts once.
fn each_once<Ids: Iterator<Item = i64>>(rows: usize, ids_of: impl Fn(usize) -> Ids) -> ArrayRef {
    /// Ids are small numbers, so a table by id usually tells at once. Where two share a slot, the list is searched.
    const SLOTS: usize = 1 << 14;
    let (mut last_row, mut ids, mut lengths) = (vec![u32::MAX; SLOTS], Vec::new(), Vec::with_capacity(rows));
    for row in 0..rows {
        let start = ids.len();
        for id in ids_of(row) {
            let may_repeat = std::mem::replace(&mut last_row[id as usize % SLOTS], row as u32) == row as u32;
            if !may_repeat || !ids[start..].contains(&id) {
                ids.push(id);
            }
        }
        lengths.push(ids.len() - start);
    }
    let item = Arc::new(Field::new_list_field(DataType::Int64, false));
    Arc::new(ListArray::new(item, OffsetBuffer::from_lengths(lengths), Arc::new(Int64Array::from(ids)), None))
}
