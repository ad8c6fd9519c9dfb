//! Perfetto's protobuf traces, in two passes.
//!
//! The first takes in every packet but the ftrace bundles, of which it notes only the place. A bundle is of one CPU, and may
//! be written seconds after another CPU's. The second decodes them on all cores, in order of time.

mod bundle;
mod clocks;
mod events;
mod facts;
mod power;
mod runs;
mod samples;
mod scan;
mod wire;

use std::io::Write;

use tracelake_schema::{Clock, Recorder};

use self::facts::Facts;
use self::runs::Store;
use self::scan::Scanned;
use self::wire::Fields;
use crate::chunks::Chunks;
use crate::diagnostics::Trouble;
use crate::error::Result;
use crate::formats::Format;
use crate::input::Input;
use crate::sink::Sink;
use crate::{kernel, pipeline};

pub(crate) const FORMAT: Format = Format { name: "perfetto", title: "Perfetto protobuf", recognises, read };

/// There is no magic number, but text does not happen to parse as several packets.
fn recognises(head: &[u8]) -> bool {
    let mut packets = Fields::of(head);
    let whole: Vec<_> = packets.by_ref().take(8).collect();
    let is_binary = head.iter().take(256).any(|byte| matches!(byte, 0..=8 | 0x0e..=0x1f));
    // A first packet that is longer than the head is a bundle, or compressed.
    let begins_long_packet = || {
        let start = head.iter().skip(1).position(|byte| *byte < 0x80).filter(|length| (2..4).contains(length));
        start.is_some_and(|length| matches!(head[length + 2..], [0x0a, ..] | [0x92, 0x03, ..] | [0xaa, 0x08, ..]))
    };
    head.starts_with(&[scan::PACKET_KEY])
        && is_binary
        && whole.iter().all(|(id, packet)| *id == 1 && packet.fields().is_whole())
        && packets.rest.first().is_none_or(|key| *key == scan::PACKET_KEY)
        && (!whole.is_empty() || begins_long_packet())
}

fn read(input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<()> {
    let mut store = Store { input: input.plain_file.take(), copies: tempfile::tempfile_in(sink.scratch_folder)? };
    let (mut facts, mut bundles, mut copied, mut is_lost) = (Facts::default(), Vec::new(), 0, false);
    let (mut chunks, is_plain) = (Chunks::new(input, scan::after_last_packet), store.input.is_some());
    pipeline::run(
        || chunks.next(),
        |chunk| Scanned::of(&chunk, is_plain),
        |scanned| {
            // After damage, nothing tells where a packet begins.
            if std::mem::replace(&mut is_lost, true) {
                return Ok(());
            }
            is_lost = scanned.is_lost;
            sink.diagnostics.absorb(scanned.diagnostics, 0);
            store.copies.write_all(&scanned.copies)?;
            bundles.extend(scanned.bundles.into_iter().map(|bundle| bundle.after_copies(copied)));
            copied += scanned.copies.len() as u64;
            Fields::of(&scanned.others).for_each(|(_, packet)| facts.add(packet.fields(), sink));
            sink.flush()
        },
    )?;

    let runs = runs::plan(bundles, &facts.clocks);
    sink.progress.extend(runs.iter().map(runs::Run::bytes).sum());
    let (mut trace, mut runs, mut gaps) = (kernel::Trace::default(), runs.into_iter(), 0);
    pipeline::run(
        || Ok(runs.next()),
        |run| Ok((bundle::decode(&run, &store, &facts.threads)?, run)),
        |(decoded, run)| {
            sink.diagnostics.absorb(decoded.diagnostics, 0);
            gaps += decoded.gaps;
            sink.progress.advance(run.bytes());
            trace.add(decoded.batch, run.horizon, sink)
        },
    )?;
    trace.finish(sink)?;
    sink.diagnostics.count(Trouble::LostEvents, facts.lost_events().max(gaps));
    for (&tid, thread) in &facts.threads {
        trace.know_thread(tid, thread.pid, &thread.name, thread.process.as_deref());
    }
    trace.write_threads(sink);
    if let Some(cpus) = Some(facts.cpus.max(trace.cpus())).filter(|cpus| *cpus > 0) {
        sink.platform_fact("cpus", None, &cpus.to_string());
    }
    sink.recording.recorder = Recorder::Ftrace;
    sink.recording.clock = Clock::Boot;
    sink.recording.resolution_ns = 1;
    facts.finish(sink)
}
