//! Reads a log line by line, for formats too small to be worth parsing in parallel.

use crate::chunks::{Chunks, after_last_line, text_of, unended_line, whole_lines};
use crate::diagnostics::Trouble;
use crate::error::{Place, Result};
use crate::input::Input;
use crate::sink::Sink;

/// Passes over empty lines. A last line with no end may be cut inside a number, so it is left out.
pub(crate) fn each_line(
    input: &mut Input<'_>,
    sink: &mut Sink<'_>,
    mut read: impl FnMut(&str, Place, &mut Sink<'_>),
) -> Result<()> {
    let (mut chunks, mut number) = (Chunks::new(input, after_last_line), 0);
    while let Some(chunk) = chunks.next()? {
        let text = text_of(&chunk.bytes);
        for line in whole_lines(&text) {
            number += 1;
            if !line.trim().is_empty() {
                read(line, Place::Line(number), sink);
            }
        }
        if !unended_line(&text).trim().is_empty() {
            sink.diagnostics.note(Trouble::Truncated, Place::Line(number + 1), "the last line does not end");
        }
        sink.flush()?;
    }
    Ok(())
}
