//! The snapshots that tie the other clocks to the boot clock. They drift apart by the time suspended.

use std::collections::BTreeMap;

use tracelake_schema::{Anchor, Clock};

use super::wire::Fields;

/// Perfetto reads the clocks one after the other.
const SNAPSHOT_ERROR_NS: i64 = 2000;

pub(super) fn clock_of(id: i64) -> Clock {
    match id {
        1 => Clock::Utc,
        3 => Clock::Mono,
        5 => Clock::MonoRaw,
        6 => Clock::Boot,
        _ => Clock::Unknown,
    }
}

/// For each clock, the boot clock's time by its own.
#[derive(Default)]
pub(super) struct Clocks(BTreeMap<Clock, BTreeMap<i64, i64>>);

impl Clocks {
    pub fn add(&mut self, snapshot: Fields<'_>) {
        let readings =
            || snapshot.all(1).filter_map(|clock| Some((clock_of(clock.fields().int(1)?), clock.fields().int(2)?)));
        let Some((_, boot)) = readings().find(|(clock, _)| *clock == Clock::Boot) else { return };
        for (clock, reading) in readings().filter(|(clock, _)| !matches!(clock, Clock::Boot | Clock::Unknown)) {
            self.0.entry(clock).or_default().insert(reading, boot);
        }
    }

    pub fn to_boot(&self, clock: Clock, ts: i64) -> Option<i64> {
        if clock == Clock::Boot {
            return Some(ts);
        }
        let known = self.0.get(&clock)?;
        let (reading, boot) = known.range(..=ts).next_back().or_else(|| known.first_key_value())?;
        ts.checked_sub(*reading)?.checked_add(*boot)
    }

    /// The error takes in all that the clock moved against the boot clock meanwhile.
    pub fn anchors(&self) -> impl Iterator<Item = Anchor> {
        self.0.iter().filter_map(|(&clock, known)| {
            let ((&reading, &ts), (last_reading, last_ts)) = (known.first_key_value()?, known.last_key_value()?);
            let moved = last_ts.checked_sub(ts)?.checked_sub(last_reading.checked_sub(reading)?)?;
            Some(Anchor { ts, clock, reading, error_ns: moved.saturating_abs().saturating_add(SNAPSHOT_ERROR_NS) })
        })
    }
}
