//! Where a reader puts what it finds.

use std::path::Path;
use std::sync::Arc;

use tracelake_schema::tables::{Coverage, Metric};
use tracelake_schema::{Recording, Rows, SourceWriter, Span};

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
    /// Is added to every time in the rows.
    pub base_ns: i64,
    /// Copies of kallsyms that kernel traces have brought along.
    pub kernel_symbols: &'a mut Vec<Arc<str>>,
}

impl Sink<'_> {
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
