//! From a cell to nanoseconds on the file's clock.

use jiff::tz::TimeZone;
use tracelake_schema::Clock;
use tracelake_schema::time::parse_duration;

use super::delimited::Cell;
use super::timestamp::{self, Misread};
use crate::Options;
use crate::options::ticks_to_ns;

#[derive(Clone, Copy)]
pub(super) enum Spelling {
    Nanoseconds,
    /// With the ticks per second.
    Ticks(u64),
    /// With the power of ten that makes it nanoseconds.
    Decimal(u32),
    Date,
}

pub(super) struct Timebase {
    spelling: Spelling,
    zone: Option<TimeZone>,
    drift: Option<Drift>,
}

/// The line through two anchors: each is a time as written, and the true one.
struct Drift([(i128, i128); 2]);

impl Timebase {
    /// Also gives the clock of the times that it reads, which anchors may change.
    pub fn new(spelling: Spelling, clock: Clock, options: &Options) -> Result<(Timebase, Clock), String> {
        let zone = options.mapping.zone.clone().map(|zone| zone.0);
        let (mut timebase, mut clock) = (Timebase { spelling, zone, drift: None }, clock);
        let mut points = Vec::new();
        for anchor in &options.mapping.anchors {
            let date = timestamp::date(Cell::Text(&anchor.actual), timebase.zone.as_ref()).ok();
            clock = if date.is_some() { Clock::Utc } else { options.clock.unwrap_or_default() };
            let actual = date.or_else(|| parse_duration(&anchor.actual).ok());
            let point = timebase.read(Cell::Text(&anchor.written)).ok().zip(actual).ok_or_else(|| {
                format!(
                    "--anchor {}={} must be a time as the file writes it, then a date or seconds",
                    anchor.written, anchor.actual
                )
            })?;
            points.push((i128::from(point.0), i128::from(point.1)));
        }
        points.sort_unstable();
        timebase.drift = match points[..] {
            [] => None,
            [(written, actual)] => Some(Drift([(written, actual), (written + 1, actual + 1)])),
            [first, second] if first.0 < second.0 && first.1 < second.1 => Some(Drift([first, second])),
            _ => return Err("give one or two --anchor, of which the later is later on both clocks".to_owned()),
        };
        Ok((timebase, clock))
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.spelling, Spelling::Nanoseconds | Spelling::Ticks(_))
    }

    #[inline(always)]
    pub fn read(&self, cell: Cell<'_>) -> Result<i64, Misread> {
        let ts = match self.spelling {
            Spelling::Nanoseconds => timestamp::integer(cell)?,
            Spelling::Ticks(rate) => ticks_to_ns(timestamp::integer(cell)?, rate).ok_or(Misread::Invalid)?,
            Spelling::Decimal(scale) => timestamp::scaled(cell, scale)?,
            Spelling::Date => timestamp::date(cell, self.zone.as_ref())?,
        };
        self.drift.as_ref().map_or(Ok(ts), |drift| drift.correct(ts).ok_or(Misread::Invalid))
    }
}

impl Drift {
    fn correct(&self, ts: i64) -> Option<i64> {
        let [(from, to), (next_from, next_to)] = self.0;
        (to + (i128::from(ts) - from).checked_mul(next_to - to)? / (next_from - from)).try_into().ok()
    }
}
