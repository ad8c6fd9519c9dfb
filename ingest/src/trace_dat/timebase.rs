//! From a page's raw timestamps to the times that `trace-cmd report` shows.

use tracelake_schema::{Clock, Recording};

use crate::Options;
use crate::bytes::Bytes;
use crate::error::{Fault, Result};
use crate::options::tick_rate;

#[derive(Default)]
pub(super) struct Timebase {
    /// As tracefs names it.
    clock: Option<String>,
    /// From `--date`: makes the times UTC.
    pub date_ns: Option<i64>,
    pub offset_ns: i64,
    /// Factor and shift.
    pub tsc_scale: Option<(u32, u32)>,
    /// For a guest, each CPU's comparisons with the host's clock, in order of time.
    host_sync: Vec<Vec<Comparison>>,
    interpolates: bool,
}

#[derive(Clone, Copy, Default)]
struct Comparison {
    time: i64,
    offset: i64,
    factor: u64,
    shift: u64,
}

impl Timebase {
    /// Takes a name, or tracefs's list with the chosen one in brackets.
    pub fn set_clock(&mut self, text: &str) {
        let chosen =
            text.split_once('[').and_then(|(_, rest)| rest.split_once(']')).map_or(text.trim(), |(name, _)| name);
        if !chosen.is_empty() {
            self.clock = Some(chosen.to_owned());
        }
    }

    pub fn read_host_sync(&mut self, mut bytes: Bytes<'_>) -> Option<()> {
        let (_host_trace, flags, cpus) = (bytes.u64()?, bytes.u32()?, bytes.u32()?);
        self.interpolates = flags & 1 != 0;
        for _ in 0..cpus {
            let count = bytes.u32()?.into();
            let mut column = || bytes.take_items(count, 8).map(Bytes::u64s);
            let rows = column()?.zip(column()?).zip(column()?);
            let comparison =
                |((time, offset), factor)| Comparison { time: time as i64, offset: offset as i64, factor, shift: 0 };
            self.host_sync.push(rows.map(comparison).collect());
        }
        // Older files end here, without the shifts.
        self.host_sync.iter_mut().flatten().zip(bytes.u64s()).for_each(|(comparison, shift)| comparison.shift = shift);
        for comparisons in &mut self.host_sync {
            comparisons.sort_by_key(|comparison| comparison.time);
            comparisons.dedup_by_key(|comparison| comparison.time);
        }
        Some(())
    }

    fn counts_ticks(&self) -> bool {
        self.tsc_scale.is_none() && matches!(self.clock.as_deref(), Some("x86-tsc" | "counter" | "uptime" | "ppc-tb"))
    }

    pub fn check(&self, options: &Options) -> Result<()> {
        if self.counts_ticks() && options.tick_rate.is_none() { Err(Fault::NeedsTickRate) } else { Ok(()) }
    }

    pub fn describe(&self, recording: &mut Recording, options: &Options) {
        let stated = self.tsc_scale.and_then(|(factor, shift)| tick_rate(factor.into(), shift.into()));
        let given = options.tick_rate.filter(|_| self.clock.as_deref() == Some("x86-tsc"));
        recording.tick_rate = stated.or(given).map(|hz| (Clock::Tsc, hz));
        recording.clock = match self.clock.as_deref() {
            _ if self.date_ns.is_some() => Clock::Utc,
            // The times are on another machine's clock.
            _ if !self.host_sync.is_empty() => Clock::Unknown,
            Some(name) => name.parse().unwrap_or_default(),
            None => options.clock.unwrap_or(Clock::Local),
        };
    }

    #[inline]
    pub fn nanoseconds(&self, raw: u64, cpu: u32, options: &Options) -> Option<i64> {
        let mut ts = i64::try_from(raw).ok()?;
        if let Some(comparisons) = self.host_sync.get(cpu as usize) {
            ts = self.on_host(ts, comparisons)?;
        }
        match self.tsc_scale {
            Some((factor, shift)) => ts = (i128::from(ts) * i128::from(factor)).checked_shr(shift)?.try_into().ok()?,
            None if options.tick_rate.is_some() && self.counts_ticks() => ts = options.ticks_to_ns(ts)?,
            None => {}
        }
        ts.checked_add(self.offset_ns)?.checked_add(self.date_ns.unwrap_or(0))
    }

    fn on_host(&self, ts: i64, comparisons: &[Comparison]) -> Option<i64> {
        if comparisons.len() < 2 {
            return ts.checked_add(comparisons.first().map_or(0, |only| only.offset));
        }
        let after = comparisons.partition_point(|comparison| comparison.time <= ts).clamp(1, comparisons.len() - 1);
        let (before, after) = (comparisons[after - 1], comparisons[after]);
        let difference = |a: i64, b: i64| i128::from(a) - i128::from(b);
        let length = difference(after.time, before.time);
        let drift =
            (difference(ts, before.time).checked_mul(difference(after.offset, before.offset))? + length / 2) / length;
        let scaled = (i128::from(ts) * i128::from(before.factor)).checked_shr(before.shift.try_into().ok()?)?;
        scaled.checked_add(i128::from(before.offset) + if self.interpolates { drift } else { 0 })?.try_into().ok()
    }
}
