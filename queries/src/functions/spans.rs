//! Sets of instants, as sorted spans that neither overlap nor touch.

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::datatypes::DataType;

use super::lists::{self, ListsBuilder};

/// From the first, included, to the second, not included.
pub(crate) type Span = (i64, i64);

pub(super) const FIELDS: [&str; 2] = ["ts", "dur"];

pub(super) fn set_type() -> DataType {
    lists::list_type(&FIELDS)
}

#[inline]
pub(super) fn span(ts: i64, dur: i64) -> Span {
    (ts, ts.saturating_add(dur))
}

pub(super) fn read(sets: &ArrayRef, row: usize) -> impl Iterator<Item = Span> + '_ {
    lists::records(sets, row).map(|[ts, dur]| span(ts, dur))
}

pub(super) fn write<Set: AsRef<[Span]>>(sets: impl IntoIterator<Item = Set>) -> ArrayRef {
    let mut builder = ListsBuilder::new(FIELDS);
    for set in sets {
        builder.push(set.as_ref().iter().map(|&(start, end)| [start, end.saturating_sub(start)]));
    }
    builder.finish()
}

/// Makes any spans a set, closing gaps of up to `gap`.
pub(super) fn normalise(mut spans: Vec<Span>, gap: i64) -> Vec<Span> {
    spans.retain(|(start, end)| start < end);
    // This sort gains from runs, and is linear for the union of two sets.
    spans.sort_by_key(|(start, _)| *start);
    spans.dedup_by(|next, kept| {
        let joins = next.0 <= kept.1.saturating_add(gap);
        if joins {
            kept.1 = kept.1.max(next.1);
        }
        joins
    });
    spans
}

pub(super) fn intersect(a: &[Span], b: &[Span]) -> Vec<Span> {
    let (mut both, mut i, mut j) = (Vec::new(), 0, 0);
    while let (Some(x), Some(y)) = (a.get(i), b.get(j)) {
        both.extend(Some((x.0.max(y.0), x.1.min(y.1))).filter(|(start, end)| start < end));
        if x.1 < y.1 { i += 1 } else { j += 1 }
    }
    both
}

pub(super) fn except(a: &[Span], b: &[Span]) -> Vec<Span> {
    let gap_starts = [i64::MIN].into_iter().chain(b.iter().map(|(_, end)| *end));
    let gap_ends = b.iter().map(|(start, _)| *start).chain([i64::MAX]);
    intersect(a, &gap_starts.zip(gap_ends).collect::<Vec<_>>())
}

/// For each number of spans that are ever open at once, from one up, how long that many are.
pub(crate) fn time_at_each_depth(spans: &[Span]) -> Vec<i64> {
    let (mut starts, mut ends): (Vec<_>, Vec<_>) = spans.iter().copied().filter(|(start, end)| start < end).unzip();
    starts.sort();
    ends.sort();
    let (mut times, mut opened, mut closed, mut now) = (Vec::new(), 0, 0, 0);
    while let Some(&end) = ends.get(closed) {
        let next = starts.get(opened).copied().filter(|&start| start < end);
        if let Some(depth) = (opened - closed).checked_sub(1) {
            times.resize(times.len().max(depth + 1), 0i64);
            times[depth] = times[depth].saturating_add(next.unwrap_or(end).saturating_sub(now));
        }
        now = next.unwrap_or(end);
        if next.is_some() { opened += 1 } else { closed += 1 }
    }
    times
}

#[cfg(test)]
mod tests {
    use super::*;

    fn instants(set: &[Span]) -> u64 {
        assert!(set.is_sorted_by(|a, b| a.1 < b.0) && set.iter().all(|(start, end)| start < end), "{set:?}");
        set.iter().flat_map(|&(start, end)| start..end).fold(0, |bits, instant| bits | 1 << instant)
    }

    #[test]
    fn agrees_with_a_bit_for_each_instant() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..2000 {
            let mut spans =
                || (0..random.usize(..8)).map(|_| span(random.i64(0..50), random.i64(-1..12))).collect::<Vec<_>>();
            let (raw, other) = (spans(), spans());
            let depth_at = |instant| raw.iter().filter(|(start, end)| (*start..*end).contains(&instant)).count();
            let (a, b) = (normalise(raw.clone(), 0), normalise(other, 0));
            assert_eq!(
                instants(&a),
                (0..64).filter(|&instant| depth_at(instant) > 0).map(|instant| 1 << instant).sum::<u64>()
            );
            assert_eq!(instants(&intersect(&a, &b)), instants(&a) & instants(&b));
            assert_eq!(instants(&except(&a, &b)), instants(&a) & !instants(&b));
            let times = time_at_each_depth(&raw);
            for depth in 1..9 {
                assert_eq!(
                    times.get(depth - 1).copied().unwrap_or(0),
                    (0..64).filter(|&instant| depth_at(instant) == depth).count() as i64
                );
            }
        }
    }
}
