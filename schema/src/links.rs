//! Finds the recorded fact that ties the clocks of two sources on one machine.

use std::cmp::Ordering;

use foldhash::HashMap;

use crate::{Anchor, Clock, Fork, Source, Span};

/// Two clocks are taken to drift apart by up to 50 ppm, a usual crystal's tolerance.
const DRIFT_DIVISOR: i64 = 20_000;
/// Forks with equal ids that disagree by more than this are from different runs.
const FORK_SPREAD_NS: i64 = 1_000_000;
/// The usual time between the two records of one fork, which no number of forks reveals.
const FORK_DELAY_NS: i64 = 20_000;
/// Clocks that count from one boot differ by less than this, unless the machine slept.
const LONE_FORK_SHIFT_NS: i64 = 1_000_000_000;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    /// Added to a time of the first source, it gives the time on the second one's clock.
    pub shift: i64,
    pub error_ns: i64,
    pub fact: &'static str,
}

/// The link with the least error, if there is one.
pub(crate) fn link(from: &Source, to: &Source) -> Option<Link> {
    let spans = (from.span?, to.span?);
    let pairs = readings(from).flat_map(|ours| readings(to).map(move |theirs| (ours, theirs)));
    let by_clock = pairs.filter_map(|(ours, theirs)| through_clock(ours, theirs, spans));
    by_clock.chain(through_forks(from, to, spans)).min_by_key(|link| link.error_ns)
}

/// A clock whose reading a source can give: its own, or one that an anchor ties to it.
#[derive(Clone, Copy)]
struct Reading<'a> {
    clock: Clock,
    anchor: Option<&'a Anchor>,
}

impl Reading<'_> {
    fn ahead_by(&self) -> Option<i64> {
        self.anchor.map_or(Some(0), |anchor| anchor.reading.checked_sub(anchor.ts))
    }

    fn error_over(&self, span: Span) -> i64 {
        self.anchor
            .map_or(0, |anchor| anchor.error_ns.saturating_add(span.hull(Span::at(anchor.ts)).dur() / DRIFT_DIVISOR))
    }
}

fn readings(source: &Source) -> impl Iterator<Item = Reading<'_>> {
    let own = Reading { clock: source.recording.clock, anchor: None };
    let anchored = source.recording.anchors.iter().map(|anchor| Reading { clock: anchor.clock, anchor: Some(anchor) });
    [own].into_iter().chain(anchored)
}

fn through_clock(ours: Reading<'_>, theirs: Reading<'_>, (from, to): (Span, Span)) -> Option<Link> {
    if ours.clock != theirs.clock || ours.clock == Clock::Unknown {
        return None;
    }
    let shift = ours.ahead_by()?.checked_sub(theirs.ahead_by()?)?;
    let moved = from.shifted(shift)?;
    if ours.clock.counts_from_boot() && !moved.overlaps(to) {
        return None;
    }
    let both = moved.hull(to);
    let error_ns = ours.error_over(both.shifted(shift.checked_neg()?)?).saturating_add(theirs.error_over(both));
    let anchored = ours.anchor.or(theirs.anchor).is_some();
    Some(Link { shift, error_ns, fact: if anchored { "reading of both clocks" } else { "same clock" } })
}

fn through_forks(from: &Source, to: &Source, spans: (Span, Span)) -> Option<Link> {
    let times: HashMap<_, _> =
        to.recording.forks.iter().map(|&Fork(ts, parent, child)| ((parent, child), ts)).collect();
    let shift_of = |&Fork(ts, parent, child): &Fork| times.get(&(parent, child))?.checked_sub(ts);
    let mut shifts: Vec<i64> = from.recording.forks.iter().filter_map(shift_of).collect();
    shifts.sort_unstable();
    // The middle half, since ids come round again.
    let outliers = shifts.len() / 4;
    let (least, most) = (*shifts.get(outliers)?, shifts[shifts.len() - 1 - outliers]);
    let spread = most.checked_sub(least)?;
    // The kernel tells perf of a fork before it reaches the tracepoint, so the pair that is nearest is best.
    let shift = match from.recording.recorder.cmp(&to.recording.recorder) {
        Ordering::Greater => least,
        Ordering::Less => most,
        Ordering::Equal => least + spread / 2,
    };
    let same_clock = from.recording.clock == to.recording.clock;
    let plausible = shifts.len() >= 3 || (spans.0.overlaps(spans.1) && shift.saturating_abs() < LONE_FORK_SHIFT_NS);
    let error_ns = spread.max(FORK_DELAY_NS);
    (plausible && !same_clock && spread <= FORK_SPREAD_NS).then_some(Link {
        shift,
        error_ns,
        fact: "forks that both saw",
    })
}
