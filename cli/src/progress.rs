//! The progress bar. It is drawn only on a terminal, and only once an import has taken a while.

use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use tracelake_ingest::Progress;

use crate::output;

const DELAY: Duration = Duration::from_millis(250);

pub struct Bar {
    bar: ProgressBar,
    /// None if it is never to be drawn.
    shown_from: Option<Instant>,
}

impl Bar {
    pub fn new(quiet: bool) -> Bar {
        let is_wanted = !quiet && !ProgressDrawTarget::stderr().is_hidden();
        Bar {
            bar: ProgressBar::hidden().with_finish(ProgressFinish::AndClear),
            shown_from: is_wanted.then(|| Instant::now() + DELAY),
        }
    }
}

impl Progress for Bar {
    fn waiting(&self) {
        output::say("waiting for another import into this result to end");
    }

    fn begin(&self, input: &Path, bytes: Option<u64>) {
        let template = if bytes.is_some() {
            "{msg} {wide_bar} {percent:>3} %  {bytes_per_sec:>12}"
        } else {
            "{msg} {spinner} {bytes}  {bytes_per_sec}"
        };
        self.bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
        self.bar.set_message(output::printable(&input.file_name().unwrap_or_default().to_string_lossy()));
        self.bar.reset();
        self.bar.set_length(bytes.unwrap_or(0));
    }

    fn extend(&self, bytes: u64) {
        self.bar.inc_length(bytes);
    }

    fn advance(&self, bytes: u64) {
        if self.shown_from.is_some_and(|from| self.bar.is_hidden() && Instant::now() >= from) {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.inc(bytes);
    }
}
