//! Parses one piece of the array of events.

use jiter::Jiter;

use super::content::{Content, Interner};
use super::event::Event;
use super::writer::Writer;
use crate::diagnostics::Trouble;
use crate::error::Place;
use crate::json::is_unfinished;

/// Each with the number of bytes used.
#[derive(Clone, Copy)]
pub(super) enum Ending {
    /// The array goes on; any bytes left are the start of an event.
    Unfinished(usize),
    ArrayEnd(usize),
}

pub(super) struct Piece {
    pub content: Content,
    pub ending: Ending,
}

impl Piece {
    pub fn parse(bytes: &mut [u8], writer: Writer) -> Piece {
        if writer == Writer::Unitrace {
            // It writes a device's name with the NUL bytes that pad it, which JSON forbids.
            bytes.iter_mut().filter(|byte| **byte == 0).for_each(|byte| *byte = b' ');
        }
        let bytes = &*bytes;
        let (mut content, mut ending) = (Content::default(), Ending::Unfinished(bytes.len()));
        let (mut at, mut names) = (0, Interner::default());
        while let Some(gap) = bytes[at..].iter().position(|byte| !byte.is_ascii_whitespace() && *byte != b',') {
            at += gap;
            if bytes[at] == b']' {
                ending = Ending::ArrayEnd(at + 1);
                break;
            }
            let place = Place::Byte(at as u64);
            let mut json = Jiter::new(&bytes[at..]).with_allow_inf_nan();
            match Event::read(&mut json) {
                Ok(event) => {
                    content.add(&event, writer, place, &mut names);
                    at += json.current_index();
                }
                Err(error) if is_unfinished(&error) => {
                    ending = Ending::Unfinished(at);
                    break;
                }
                Err(error) => {
                    content.diagnostics.note(Trouble::BadRecord, place, error.error_type);
                    at = resume_after(bytes, at);
                }
            }
        }
        Piece { content, ending }
    }
}

/// Whether the `{` at `at` seems to begin an event: it follows `},`.
fn follows_an_event(bytes: &[u8], at: usize) -> bool {
    bytes[..at].trim_ascii_end().strip_suffix(b",").is_some_and(|before| before.trim_ascii_end().ends_with(b"}"))
}

pub(super) fn after_last_event(bytes: &[u8]) -> Option<usize> {
    memchr::memrchr_iter(b'{', bytes).find(|&at| follows_an_event(bytes, at))
}

/// Where to go on after a damaged event: at the next event or, with none, at the array's end.
fn resume_after(bytes: &[u8], damaged: usize) -> usize {
    let later = |byte| memchr::memchr_iter(byte, &bytes[damaged + 1..]).map(move |at| damaged + 1 + at);
    let next_event = later(b'{').find(|&at| follows_an_event(bytes, at));
    next_event.or_else(|| later(b']').rfind(|&at| bytes[..at].trim_ascii_end().ends_with(b"}"))).unwrap_or(bytes.len())
}
