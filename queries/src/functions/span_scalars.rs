//! The algebra of span sets. NULL is the empty set, so that an outer join needs no `coalesce`.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Int64Array};
use datafusion::arrow::datatypes::DataType::Int64;
use datafusion::logical_expr::ScalarUDF;

use super::spans::{self, Span, set_type};
use super::{integers, scalar};

/// Normalised, since a user may build the list by other means.
fn set(sets: &ArrayRef, row: usize) -> Vec<Span> {
    spans::normalise(spans::read(sets, row).collect(), 0)
}

pub(super) fn all() -> Vec<ScalarUDF> {
    let binary = |name, combine: fn(&[Span], &[Span]) -> Vec<Span>| {
        scalar(name, vec![set_type(), set_type()], set_type(), move |sets| {
            Ok(spans::write((0..sets[0].len()).map(|row| combine(&set(&sets[0], row), &set(&sets[1], row)))))
        })
    };
    vec![
        binary("span_union", |a, b| spans::normalise([a, b].concat(), 0)),
        binary("span_intersect", spans::intersect),
        binary("span_except", spans::except),
        scalar("span", vec![Int64, Int64], set_type(), |times| {
            let pairs = integers(&times[0]).iter().zip(integers(&times[1]));
            Ok(spans::write(pairs.map(|(ts, dur)| {
                spans::normalise(ts.zip(dur).map(|(ts, dur)| spans::span(ts, dur)).into_iter().collect(), 0)
            })))
        }),
        scalar("span_bridge", vec![set_type(), Int64], set_type(), |arguments| {
            let gaps = integers(&arguments[1]).iter().enumerate();
            Ok(spans::write(gaps.map(|(row, gap)| {
                spans::normalise(spans::read(&arguments[0], row).collect(), gap.unwrap_or(0).max(0))
            })))
        }),
        scalar("span_length", vec![set_type()], Int64, |sets| {
            let length =
                |row| spans::read(&sets[0], row).fold(0i64, |total, (start, end)| total.saturating_add(end - start));
            Ok(Arc::new((0..sets[0].len()).map(length).collect::<Int64Array>()))
        }),
        scalar("overlap_ns", vec![Int64; 4], Int64, |times| {
            let [a_ts, a_dur, b_ts, b_dur] = [0, 1, 2, 3].map(|at| integers(&times[at]));
            let overlap = |row| {
                let (a, b) = (
                    spans::span(a_ts.values()[row], a_dur.values()[row]),
                    spans::span(b_ts.values()[row], b_dur.values()[row]),
                );
                a.1.min(b.1).saturating_sub(a.0.max(b.0)).max(0)
            };
            let nulls = times
                .iter()
                .fold(None, |all, column| datafusion::arrow::buffer::NullBuffer::union(all.as_ref(), column.nulls()));
            Ok(Arc::new(Int64Array::new((0..a_ts.len()).map(overlap).collect(), nulls)))
        }),
    ]
}
