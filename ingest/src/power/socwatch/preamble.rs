//! The `Key: value` lines above a report's tables.

use tracelake_schema::{Anchor, Clock};

use crate::csv::{number, utc};
use crate::options::ticks_to_ns;
use crate::sink::Sink;

/// The start is stated in whole seconds.
pub(super) const START_ERROR_NS: i64 = 1_000_000_000;

#[derive(Default)]
pub(super) struct Preamble {
    pub dur: Option<i64>,
    started: Option<i64>,
    begin_stamp: Option<i64>,
    /// The clock of that stamp, and its ticks per second.
    clock: Option<(Clock, u64)>,
}

impl Preamble {
    pub fn add(&mut self, line: &str, sink: &mut Sink<'_>) {
        let Some((key, value)) = line.trim_matches([' ', '"']).split_once(':') else { return };
        let (key, value) = (key.trim(), value.trim());
        let scaled = |scale| number::scaled(value, scale).filter(|number| *number > 0);
        let rate = |clock, scale| Some((clock, scaled(scale)? as u64));
        match key.to_lowercase().as_str() {
            "collection duration (sec)" => self.dur = scaled(9),
            "data collection started" => self.started = utc(value),
            "collection begin timestamp" => self.begin_stamp = scaled(0),
            "nano clock frequency (mhz)" => self.clock = rate(Clock::Utc, 6),
            "qpc clock frequency (mhz)" => self.clock = rate(Clock::Qpc, 6),
            // Version 2.9 writes GHz under this name.
            "tsc frequency (mhz)" => self.clock = rate(Clock::Tsc, if scaled(0) < Some(100) { 9 } else { 6 }),
            "system name" => sink.recording.host = Some(value.to_owned()).filter(|host| !host.is_empty()),
            "cpu" | "operating system" => sink.platform_fact(&key.to_lowercase(), None, value),
            _ => {}
        }
        self.set_start(sink);
    }

    /// Rows count from the start of the collection. This puts that on a clock.
    fn set_start(&self, sink: &mut Sink<'_>) {
        let begin = self
            .begin_stamp
            .zip(self.clock)
            .and_then(|(stamp, (clock, rate))| Some((clock, ticks_to_ns(stamp, rate)?)));
        let (clock, base_ns) = begin.unwrap_or_default();
        sink.recording.clock = clock;
        sink.set_base(base_ns);
    }

    pub fn describe(&self, sink: &mut Sink<'_>) {
        sink.recording.tick_rate = self.clock.filter(|(clock, _)| clock.counts_ticks());
        let anchor = |reading| Anchor { ts: sink.base_ns, clock: Clock::Utc, reading, error_ns: START_ERROR_NS };
        let anchor = self.started.filter(|_| sink.recording.clock != Clock::Utc).map(anchor);
        sink.recording.anchors.extend(anchor);
    }
}
