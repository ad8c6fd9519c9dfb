//! What Android's tools put round a trace.

use std::io::{self, BufRead, BufReader, Read};

use memchr::memmem;

use crate::chunks::MAX_RECORD_BYTES;
use crate::error::Result;
use crate::input::Input;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wrapper {
    /// systrace's page: the viewer's code, then the trace in a script element.
    Html,
    /// `atrace -z`: a greeting of this many bytes, then zlib data.
    Zlib(u64),
}

impl Wrapper {
    pub fn of(head: &[u8]) -> Option<Wrapper> {
        const GREETING: &[u8] = b"TRACE:\n";
        let greeting = memmem::find(&head[..head.len().min(256)], GREETING).map(|at| at + GREETING.len());
        let is_systrace = |title: &str| memmem::find(head, title.as_bytes()).is_some();
        match greeting.filter(|&end| head.get(end) == Some(&0x78)) {
            Some(end) => Some(Wrapper::Zlib(end as u64)),
            None if !head.trim_ascii_start().starts_with(b"<") => None,
            None => ["<title>Android System Trace", "<!-- BEGIN TRACE -->"]
                .into_iter()
                .any(is_systrace)
                .then_some(Wrapper::Html),
        }
    }

    /// Leaves `input` at the start of the trace, and returns the number of lines passed.
    pub fn unwrap(self, input: &mut Input<'_>) -> Result<u64> {
        let mut lines = 0;
        input.decode(|mut stream| match self {
            Wrapper::Zlib(greeting) => {
                io::copy(&mut stream.by_ref().take(greeting), &mut io::sink())?;
                Ok(Box::new(flate2::read::ZlibDecoder::new(stream)))
            }
            Wrapper::Html => {
                let (mut stream, mut line) = (BufReader::new(stream), Vec::new());
                while !line.trim_ascii().starts_with(b"<!-- BEGIN TRACE -->")
                    && memmem::find(&line, b"var linuxPerfData = \"").is_none()
                {
                    line.clear();
                    lines += 1;
                    if stream.by_ref().take(MAX_RECORD_BYTES as u64).read_until(b'\n', &mut line)? == 0 {
                        break;
                    }
                }
                Ok(Box::new(stream))
            }
        })?;
        Ok(lines)
    }
}

/// A line of the page as a line of the trace.
pub(super) fn from_script(line: &str) -> &str {
    // Old pages hold the trace in a string, and add an event at time 0 that never happened.
    let line = line.trim_end_matches("\\n\";").trim_end_matches("\\n\\");
    let is_foreign = line.trim_start().starts_with("dummy-0000") || line.starts_with("{\"");
    if is_foreign { "" } else { line }
}
