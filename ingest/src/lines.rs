//! Reads a log line by line, for formats in which a line means little without those above it.

use crate::chunks::{Chunk, Chunks, after_last_line, text_of, unended_line, whole_lines};
use crate::diagnostics::Trouble;
use crate::error::{Place, Result};
use crate::input::Input;
use crate::sink::Sink;

/// Passes over empty lines.
pub(crate) fn each_line(
    input: &mut Input<'_>,
    sink: &mut Sink<'_>,
    mut read: impl FnMut(&str, Place, &mut Sink<'_>),
) -> Result<()> {
    let (mut chunks, mut number) = (Chunks::new(input, after_last_line), 0);
    while let Some(chunk) = chunks.next()? {
        number = each_line_of(&chunk, number, sink, |line, place, sink| {
            if !line.trim().is_empty() {
                read(line, place, sink);
            }
        })?;
    }
    Ok(())
}

/// Without the padding and quotes round them. A quoted number may hold the separator as its decimal mark.
pub(crate) fn cells(line: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let ends_cell = move |letter| {
        is_quoted ^= letter == '"';
        letter == separator && !is_quoted
    };
    line.split(ends_cell).map(|cell| cell.trim_matches([' ', '"']))
}

/// Whether a line ends as the one above does: in the same word, a number with as many decimals, or its last separator.
fn ends_alike(above: &str, line: &str) -> bool {
    if let Some(separator) = [',', ';'].into_iter().find(|separator| line.ends_with(*separator)) {
        return above.ends_with(separator) && above.matches(separator).count() == line.matches(separator).count();
    }
    let [above, own] =
        [above, line].map(|line| line.trim_end().rsplit([' ', '\t', ',', ';']).next().unwrap_or_default());
    let decimals = |word: &str| word.split_once('.').map(|(_, decimals)| decimals.len());
    !own.is_empty() && (own == above || decimals(own).is_some() && decimals(own) == decimals(above))
}

/// Returns the number of the chunk's last line; `number` is that of the line above it. A last line with no end may be cut
/// inside a number, so it is left out unless it ends as the one above does.
pub(crate) fn each_line_of(
    chunk: &Chunk,
    mut number: u64,
    sink: &mut Sink<'_>,
    mut read: impl FnMut(&str, Place, &mut Sink<'_>),
) -> Result<u64> {
    let (text, mut above) = (text_of(&chunk.bytes), "");
    for line in whole_lines(&text) {
        (number, above) = (number + 1, line);
        read(line, Place::Line(number), sink);
    }
    let last = unended_line(&text);
    if ends_alike(above, last) {
        read(last, Place::Line(number + 1), sink);
    } else if !last.trim().is_empty() {
        sink.diagnostics.note(Trouble::Truncated, Place::Line(number + 1), "the last line does not end");
    }
    sink.flush().and(Ok(number))
}
