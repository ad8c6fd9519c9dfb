//! trace-cmd's trace.dat: the kernel's ring-buffer pages, CPU by CPU.
//!
//! Each CPU's pages are cut into runs. The runs of all CPUs are decoded in parallel, in the
//! order of their first timestamps, so that few events wait to be merged.

mod container;
mod header;
mod options;
mod page;
mod runs;
mod timebase;

use std::path::Path;
use std::sync::Arc;

use tracelake_schema::Recorder;

use self::container::Container;
use self::header::Header;
use self::page::Page;
use self::runs::Run;
use crate::diagnostics::{Diagnostics, Trouble};
use crate::error::{Fault, Place, Result};
use crate::formats::Format;
use crate::input::Input;
use crate::kernel::{self, Batch, Context, What};
use crate::sink::Sink;
use crate::tracepoints::{self, Decoder};
use crate::{Options, pipeline};

pub(crate) const FORMAT: Format =
    Format { name: "trace-dat", title: "trace.dat", recognises: |head| head.starts_with(tracepoints::MAGIC), read };

fn read(input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<()> {
    let mut container = Container::open(input, sink.scratch_folder)?;
    let mut header = Header::read(&mut container)?;
    header.timebase.check(sink.options)?;
    let runs = runs::plan(&container, &header, sink.options, &mut sink.diagnostics)?;
    sink.progress.extend(runs.iter().map(|run| run.length).sum());

    let (options, mut trace, mut runs, mut lost) = (sink.options, kernel::Trace::default(), runs.into_iter(), 0u64);
    input.while_hashing(|| {
        pipeline::run(
            || Ok(runs.next()),
            |run| Ok((decode(&run, &container, &header, options)?, run)),
            |(decoded, run)| {
                sink.diagnostics.absorb(decoded.diagnostics, 0);
                lost = lost.saturating_add(decoded.lost);
                sink.progress.advance(run.length);
                trace.add(decoded.batch, run.horizon, sink)
            },
        )
    })?;
    trace.finish(sink)?;
    trace.write_threads(sink);
    // A page may mark a loss without a count; the buffers' own statistics have the total.
    sink.diagnostics.count(Trouble::LostEvents, lost.max(header.lost_events));

    sink.recording.recorder = Recorder::Ftrace;
    sink.recording.resolution_ns = 1;
    header.timebase.describe(&mut sink.recording, options);
    let mut uname = header.uname.split(' ').skip(1);
    sink.recording.host = uname.next().map(str::to_owned);
    ["kernel", "architecture"].into_iter().zip(uname).for_each(|(name, fact)| sink.platform_fact(name, None, fact));
    sink.platform_fact("cpus", None, &header.cpus.max(trace.cpus()).to_string());
    sink.recording.has_kallsyms = header.kallsyms.is_some();
    sink.kernel_symbols.extend(header.kallsyms.take());
    Ok(())
}

/// The copy of kallsyms in a trace.dat, if the file is still one and has it.
pub(crate) fn kallsyms_in(path: &Path, scratch_folder: &Path) -> Option<Arc<str>> {
    let mut input = Input::open(Some(path).filter(|path| path.is_file())?, &()).ok()?;
    Header::read(&mut Container::open(&mut input, scratch_folder).ok()?).ok()?.kallsyms
}

#[derive(Default)]
struct Decoded {
    batch: Batch,
    lost: u64,
    diagnostics: Diagnostics,
}

fn decode(run: &Run, container: &Container, header: &Header, options: &Options) -> Result<Decoded> {
    let (mut out, place) = (Decoded::default(), Place::Byte(run.offset));
    let lose = |out: &mut Decoded, ts: u64| {
        let ts = header.timebase.nanoseconds(ts, run.cpu, options).unwrap_or(run.first_ts);
        out.batch.signal(Context { ts, cpu: run.cpu, ..Context::default() }, What::Lost);
    };
    let pages = match run.load(container) {
        Err(Fault::Unreadable { cause, .. }) => {
            out.diagnostics.note(Trouble::BadRecord, place, cause);
            lose(&mut out, u64::MAX);
            return Ok(out);
        }
        pages => pages?,
    };
    let mut decoder = Decoder::new(&header.preamble.layouts);
    out.batch = Batch::with_capacity(pages.len() / 40);
    for bytes in pages.chunks(run.page_size) {
        let Some(mut page) = Page::open(header.preamble.order.read(bytes), header.preamble.commit_size) else {
            continue;
        };
        if let Some(events) = page.lost {
            out.lost = out.lost.saturating_add(events);
            lose(&mut out, page.ts);
        }
        while let Some(record) = page.next_record() {
            let ts = header.timebase.nanoseconds(page.ts, run.cpu, options);
            let Some((ts, tid)) = ts.zip(record.at(4).and_then(|mut common| common.i32())) else {
                out.diagnostics.note(Trouble::BadRecord, place, "an event has no time or thread");
                continue;
            };
            let comm = if tid == 0 { Some("<idle>") } else { header.comms.get(&tid).map(String::as_str) };
            if let Err(malformed) =
                decoder.push(record, Context { ts, cpu: run.cpu, tid, ..Context::default() }, comm, &mut out.batch)
            {
                out.diagnostics.note(Trouble::BadRecord, place, malformed);
            }
        }
        // A short page is the cut end of the file, which is reported as that.
        if page.is_damaged && bytes.len() == run.page_size {
            out.diagnostics.note(Trouble::BadRecord, place, "a page ends inside an event");
            lose(&mut out, page.ts);
        }
    }
    if run.is_cut {
        out.batch.lose_the_rest(run.cpu, run.first_ts);
    }
    Ok(out)
}
