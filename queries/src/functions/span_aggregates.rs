//! Aggregates that gather intervals.

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::datatypes::DataType;
use datafusion::logical_expr::AggregateUDF;

use super::gathering::{Gathering, Pairs};
use super::groups::function;
use super::lists::{self, ListsBuilder};
use super::spans::{self, set_type};

const DEPTH_FIELDS: [&str; 2] = ["depth", "dur"];

pub(super) fn all() -> [AggregateUDF; 3] {
    [
        function("span_set", vec![DataType::Int64; 2], Union),
        function("span_merge", vec![set_type()], Union),
        function("span_depths", vec![set_type()], Depths),
    ]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Union;

impl Gathering for Union {
    const FIELDS: [&str; 2] = spans::FIELDS;

    fn output(self) -> DataType {
        set_type()
    }

    #[inline]
    fn add(self, spans: &mut Pairs, [ts, dur]: [i64; 2]) {
        let (start, end) = spans::span(ts, dur);
        match spans.last_mut() {
            // Most rows come in order, so this keeps a union small while it grows.
            Some(last) if (last.0..=last.1).contains(&start) => last.1 = last.1.max(end),
            _ => spans.push((start, end)),
        }
    }

    fn state(self, groups: Vec<Pairs>) -> ArrayRef {
        spans::write(groups.into_iter().map(|spans| spans::normalise(spans, 0)))
    }

    fn evaluate(self, groups: Vec<Pairs>) -> ArrayRef {
        self.state(groups)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Depths;

impl Gathering for Depths {
    const FIELDS: [&str; 2] = spans::FIELDS;

    fn output(self) -> DataType {
        lists::list_type(&DEPTH_FIELDS)
    }

    #[inline]
    fn add(self, spans: &mut Pairs, [ts, dur]: [i64; 2]) {
        spans.push(spans::span(ts, dur));
    }

    fn state(self, groups: Vec<Pairs>) -> ArrayRef {
        spans::write(groups)
    }

    fn evaluate(self, groups: Vec<Pairs>) -> ArrayRef {
        let mut depths = ListsBuilder::new(DEPTH_FIELDS);
        for spans in groups {
            depths
                .push((1..).zip(spans::time_at_each_depth(&spans)).filter(|(_, time)| *time > 0).map(<[i64; 2]>::from));
        }
        depths.finish()
    }
}
