//! The interval CSV that VTune's custom collectors write.

mod delimited;
mod header;
mod intervals;
mod timestamp;

use std::io::{self, Read};

use foldhash::HashSet;
use tracelake_schema::tables::Thread;

use self::header::Header;
use crate::chunks::Chunks;
use crate::error::{Fault, Result};
use crate::formats::Format;
use crate::input::Input;
use crate::pipeline;
use crate::sink::Sink;

pub(crate) const FORMAT: Format =
    Format { name: "interval-csv", title: "interval CSV", recognises: |head| header::find(head).is_some(), read };

fn read(input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<()> {
    let header = Header::parse(header::find(&input.head).ok_or(Fault::UnknownFormat)?, sink.options)?;
    sink.recording.host = input.path.file_name().and_then(|name| host_in_name(&name.to_string_lossy()));
    sink.recording.clock = header.clock;
    sink.recording.resolution_ns = 1;

    io::copy(&mut input.by_ref().take(header.bytes), &mut io::sink())?;
    let mut chunks = Chunks::new(input, delimited::after_last_record);
    let (options, mut lines, mut threads) = (sink.options, header.line, HashSet::default());
    pipeline::run(
        || chunks.next(),
        |chunk| Ok(intervals::parse(&chunk.bytes, &header, options)),
        |mut parsed| {
            if let Some(fault) = parsed.ambiguity {
                return Err(fault.after(lines));
            }
            sink.diagnostics.absorb(parsed.diagnostics, lines);
            lines += parsed.lines;
            for (pid, tid) in parsed.threads.into_iter().filter(|thread| threads.insert(*thread)) {
                sink.rows.push(Thread { pid, tid, leader: pid.unwrap_or(tid), ..Thread::default() });
            }
            Ok(sink.writer.write(&mut parsed.rows)?)
        },
    )
}

/// The `HOST` of `PREFIX-hostname-HOST.csv`. Both parts may hold dots and dashes.
fn host_in_name(name: &str) -> Option<String> {
    const MARK: &str = "-hostname-";
    let lower = name.to_ascii_lowercase();
    let start = lower.rfind(MARK)? + MARK.len();
    let stem = [".zst", ".gz", ".csv", ".tsv", ".txt"]
        .iter()
        .fold(&lower[start..], |stem, ending| stem.trim_end_matches(ending));
    // A copy is often named `NAME (1).csv`, and no host has a space in its name.
    name[start..start + stem.len()].split(' ').next().filter(|host| !host.is_empty()).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_follows_the_last_mark() {
        assert_eq!(host_in_name("a-hostname-b-hostname-Db-1.east.CSV.gz").as_deref(), Some("Db-1.east"));
        assert_eq!(host_in_name("x-hostname-lab (1).csv").as_deref(), Some("lab"));
        assert_eq!(host_in_name("phases.csv"), None);
    }
}
