//! Where a reader puts what it finds.

use std::path::Path;
use std::sync::Arc;

use tracelake_schema::tables::{Coverage, Metric};
use tracelake_schema::{Clock, Recording, Rows, SourceWriter, Span};

use crate::diagnostics::Diagnostics;
use crate::error::Result;
use crate::{Options, Progress};

pub(crate) struct Sink<'a> {
    pub options: &'a Options,
    pub progress: &'a dyn Progress,
    pub scratch_folder: &'a Path,
    pub writer: SourceWriter,
    /// Written by [`Sink::flush`], and when the reader returns.
    pub rows: Rows,
    pub diagnostics: Diagnostics,
    pub recording: Recording,
    /// Is added to every time in the rows. See [`Sink::set_base`].
    pub base_ns: i64,
    /// The time that the source is about, if no row shows it.
    pub span: Option<Span>,
    /// Copies of kallsyms that kernel traces have brought along.
    pub kernel_symbols: &'a mut Vec<Arc<str>>,
    /// What the result's other sources know of clocks that count ticks.
    pub tick_rates: Vec<TickRate>,
}

pub(crate) struct TickRate {
    pub host: Option<String>,
    pub clock: Clock,
    pub hz: u64,
}

impl Sink<'_> {
    /// From the command line, or else from a source that is not known to be of another machine.
    pub fn tick_rate(&self, clock: Clock, host: Option<&str>) -> Option<u64> {
        let host = host.or(self.options.host.as_deref());
        let fits = |rate: &&TickRate| {
            rate.clock == clock && rate.host.as_deref().zip(host).is_none_or(|(a, b)| a.eq_ignore_ascii_case(b))
        };
        let recorded = self.tick_rates.iter().find(fits).map(|rate| rate.hz);
        // Two scalings of one clock drift apart by seconds, so the recorded rate stands in for a rounded one.
        let is_given = |hz: &u64| self.options.tick_rate.is_none_or(|given| given.abs_diff(*hz) < hz / 100);
        recorded.filter(is_given).or(self.options.tick_rate)
    }

    /// The last call counts. Making it before the rows are written spares a rewrite of them all.
    pub fn set_base(&mut self, base_ns: i64) {
        self.base_ns = base_ns;
        self.writer.foresee_base(base_ns);
    }

    pub fn flush(&mut self) -> Result<()> {
        Ok(self.writer.write(&mut self.rows)?)
    }

    pub fn covers(&mut self, kind: &str, span: Span) {
        self.rows.push(Coverage { ts: span.start, dur: span.dur(), kind });
    }

    pub fn covers_media(&mut self, span: Span) {
        self.recording.has_media = true;
        self.covers("media", span);
    }

    pub fn platform_fact(&mut self, name: &str, scope: Option<&str>, text: &str) {
        let value = text.parse::<u32>().ok().map(f64::from);
        self.rows.push(Metric { section: "platform", scope, name, value, unit: None, text: Some(text) });
    }
}
