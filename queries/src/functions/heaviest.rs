//! `heaviest(value, weight)`: the value whose weights have the largest sum. Of several, the least.

use std::cmp::Reverse;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Int64Array};
use datafusion::arrow::datatypes::DataType;
use datafusion::logical_expr::AggregateUDF;

use super::gathering::{Gathering, Pairs};
use super::groups;
use super::lists::ListsBuilder;

pub(super) fn function() -> AggregateUDF {
    groups::function("heaviest", vec![DataType::Int64; 2], Heaviest)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Heaviest;

impl Gathering for Heaviest {
    const FIELDS: [&str; 2] = ["value", "weight"];

    fn output(self) -> DataType {
        DataType::Int64
    }

    #[inline]
    fn add(self, pairs: &mut Pairs, [value, weight]: [i64; 2]) {
        // The list grows with the distinct values, not with the rows.
        if pairs.len() == pairs.capacity() {
            sum_by_value(pairs);
            pairs.reserve(pairs.len());
        }
        pairs.push((value, weight));
    }

    fn state(self, groups: Vec<Pairs>) -> ArrayRef {
        let mut lists = ListsBuilder::new(Self::FIELDS);
        groups.into_iter().for_each(|pairs| lists.push(pairs.into_iter().map(<[i64; 2]>::from)));
        lists.finish()
    }

    fn evaluate(self, groups: Vec<Pairs>) -> ArrayRef {
        let heaviest = |mut pairs: Pairs| {
            sum_by_value(&mut pairs);
            pairs.into_iter().min_by_key(|(_, weight)| Reverse(*weight)).map(|(value, _)| value)
        };
        Arc::new(groups.into_iter().map(heaviest).collect::<Int64Array>())
    }
}

fn sum_by_value(pairs: &mut Pairs) {
    pairs.sort_by_key(|(value, _)| *value);
    pairs.dedup_by(|next, kept| {
        let is_same = next.0 == kept.0;
        if is_same {
            kept.1 = kept.1.saturating_add(next.1);
        }
        is_same
    });
}
