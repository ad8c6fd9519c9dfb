//! perf.data, in two passes.
//!
//! The first reads the stream once and keeps all that is not a sample: mappings, names, and the
//! build ids at the file's end. With the whole history of each process known, the second can
//! decode blocks of samples in any order, on all cores.

mod address_space;
mod attr;
mod decode;
mod features;
mod file;
mod frames;
mod history;
mod naming;
mod records;
mod sample;
mod scan;
mod store;
mod unwind;

use foldhash::HashMap;
use tracelake_schema::{Anchor, Clock, Recorder, Span};

use self::decode::{Decoded, Decoding};
pub(crate) use self::file::is_thread_file;
use self::history::History;
use self::naming::Naming;
use self::scan::Scan;
use crate::error::Result;
use crate::formats::Format;
use crate::input::Input;
use crate::kernel;
use crate::options::{tick_rate, ticks_to_ns};
use crate::pipeline;
use crate::sink::Sink;
use crate::symbols::{self, Finder, Machine};

pub(crate) const FORMAT: Format = Format { name: "perf", title: "perf.data", recognises: file::has_magic, read };

const SHORT_BYTES: u64 = 4 << 20;

fn read(input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<()> {
    // The first pass keeps only one core busy.
    let is_long = input.path.metadata().is_ok_and(|file| file.len() > SHORT_BYTES);
    if is_long && sink.options.kallsyms.is_none() {
        symbols::read_kallsyms_ahead();
    }
    let mut scan = file::scan(input, sink)?;
    scan.events.name_all(&scan.features);
    let features = &scan.features;
    let written = input.path.metadata().and_then(|file| file.modified()).ok();
    let machine = Machine {
        host: features.host.as_deref(),
        release: features.release.as_deref(),
        arch: features.arch.as_deref(),
        written,
    };
    let mut finder = Finder::new(sink.options, machine, sink.kernel_symbols.clone())?;
    finder.loads_lines_early = scan.store.bytes() <= SHORT_BYTES;
    let history =
        History::replay(std::mem::take(&mut scan.sideband), &scan, &finder, sink.options.target, &mut sink.recording);
    history.modules.prepare_kernel(&finder);
    describe(&scan, sink);

    let decoding = Decoding::new(&scan, &history, &finder);
    let mut trace = if decoding.is_system_wide { kernel::Trace::default() } else { kernel::Trace::of_chosen_threads() };
    let (mut naming, mut readings) = (Naming::default(), HashMap::default());
    let mut blocks = scan.store.blocks(!scan.events.read_counts()).into_iter();
    sink.progress.extend(scan.store.bytes());
    // `collect` masks only recordings of plain samples, to which nothing refers by position.
    let cpus = &sink.options.cpus;
    pipeline::run(
        || Ok(blocks.next()),
        |block| Ok((decoding.decode(&scan.store.load(&block)?), block)),
        |(Decoded { mut samples, mut events, counts, diagnostics }, block)| {
            sink.diagnostics.absorb(diagnostics, block.origin);
            decode::take_increases(&counts, &mut readings, &mut samples);
            if !cpus.is_empty() && samples.group_reads.is_empty() && !events.has_stacks() {
                samples
                    .samples
                    .retain(|sample| sample.cpu.is_none_or(|cpu| cpus.iter().any(|range| range.contains(&cpu))));
            }
            events.number_stacks(&naming.add(samples, &history.modules, &finder, &mut sink.rows));
            trace.add(events, block.horizon, sink)?;
            sink.progress.advance(block.length as u64);
            sink.flush()
        },
    )?;
    trace.finish(sink)?;
    history.write_threads(decoding.is_system_wide, &mut sink.rows);
    sink.recording.unnamed_kernel = history.modules.unnamed_kernel();
    naming.finish(&history.modules, &finder, sink)
}

fn describe(scan: &Scan, sink: &mut Sink<'_>) {
    /// perf reads the wall clock with `gettimeofday`.
    const WALL_CLOCK_STEP_NS: i64 = 1000;
    let features = &scan.features;
    let recording = &mut sink.recording;
    recording.recorder = Recorder::Perf;
    recording.host = features.host.clone();
    recording.clock = scan.events.clock();
    recording.resolution_ns = 1;
    let anchor = |(reading, ts)| Anchor { ts, clock: Clock::Utc, reading, error_ns: WALL_CLOCK_STEP_NS };
    recording.anchors.extend(features.wall_clock.map(anchor));
    if let Some([shift, factor, zero]) = features.tsc_scale
        && let Some(rate) = tick_rate(factor, shift)
    {
        recording.tick_rate = Some((Clock::Tsc, rate));
        let anchor = |span: Span| {
            let ticks = i128::from(span.start.checked_sub(zero as i64)?).checked_mul(1 << shift)? / i128::from(factor);
            Some(Anchor {
                ts: span.start,
                clock: Clock::Tsc,
                reading: ticks_to_ns(ticks.try_into().ok()?, rate)?,
                error_ns: 1,
            })
        };
        let anchor = scan.events.sampled_span().filter(|_| recording.clock == Clock::Perf).and_then(anchor);
        recording.anchors.extend(anchor);
    }
    if let Some(span) = scan.events.sampled_span() {
        sink.covers("samples", span);
    }
    let cpus = features.cpus.map(|cpus| cpus.to_string());
    for (name, fact) in
        [("cpu", &features.cpu), ("cpus", &cpus), ("architecture", &features.arch), ("kernel", &features.release)]
    {
        fact.iter().for_each(|fact| sink.platform_fact(name, None, fact));
    }
}
