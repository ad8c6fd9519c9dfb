//! CPU samples with their stacks, and scheduling.

use foldhash::HashMap;
use tracelake_schema::Span;

use super::database::{Database, Row};
use super::{Export, Owner};
use crate::diagnostics::Trouble;
use crate::error::Result;
use crate::kernel::{self, Batch, Context, UNKNOWN_CPU, What};
use crate::profile::{NamedBatch, NamedProfile, Sample, UNKNOWN};
use crate::sink::Sink;

/// The other rows are stacks that were taken when a thread left its CPU.
const PERIODIC: &str = "WHERE coalesce(cpuCycles, 1) > 0";
const BATCH_ROWS: usize = 64 * 1024;
const UNUSED: [&str; 6] = [
    "OSRT_API",
    "GPU_METRICS",
    "GENERIC_EVENTS",
    "MPI_P2P_EVENTS",
    "MPI_COLLECTIVES_EVENTS",
    "CUDA_GPU_MEMORY_USAGE_EVENTS",
];

pub(super) fn read(export: &mut Export<'_>, sink: &mut Sink<'_>) -> Result<()> {
    for (table, rows) in
        UNUSED.map(|table| (table, export.database.count(table))).into_iter().filter(|(_, rows)| *rows > 0)
    {
        sink.diagnostics.unused(table, rows);
    }
    read_samples(export, sink)?;
    read_switches(export, sink)
}

/// The export does not state it. It is the median time between two samples of a thread.
fn sampling_interval(database: &Database, sink: &mut Sink<'_>) -> Result<Option<i64>> {
    let (mut last, mut gaps) = (HashMap::default(), Vec::new());
    let ending = format!("{PERIODIC} LIMIT 200000");
    database.each("COMPOSITE_EVENTS", &["start", "globalTid", "cpuCycles"], &ending, sink, |row, _| {
        gaps.extend(row.int(0).and_then(|ts| ts.checked_sub(last.insert(row.int(1), ts)?)).filter(|gap| *gap > 0));
    })?;
    gaps.sort_unstable();
    Ok(gaps.get(gaps.len() / 2).copied())
}

fn read_samples(export: &mut Export<'_>, sink: &mut Sink<'_>) -> Result<()> {
    const FRAME: &[&str] = &["symbol", "module", "unresolved", "specialEntry", "originalIP"];
    let (database, dur) = (export.database, sampling_interval(export.database, sink)?);
    let stacks = database
        .has("SAMPLING_CALLCHAINS")
        .then(|| database.select("SAMPLING_CALLCHAINS", FRAME, "WHERE id = ? ORDER BY stackDepth"));
    let mut stacks =
        stacks.and_then(|statement| statement.inspect_err(|_| sink.diagnostics.count(Trouble::BadRecord, 1)).ok());
    let (mut named, mut profile, mut span) = (NamedBatch::default(), NamedProfile::default(), None);
    database.each(
        "COMPOSITE_EVENTS",
        &["id", "start", "cpu", "globalTid", "cpuCycles"],
        PERIODIC,
        sink,
        |row, sink| {
            let Some((id, ts)) = row.int(0).zip(row.int(1)) else {
                return sink.diagnostics.count(Trouble::BadRecord, 1);
            };
            let (first_frame, mut truncated) = (named.batch.frames.len(), false);
            let add_frame = |frame: Row<'_>| {
                // Such as `[Broken backtraces]` and `[Max depth]`.
                if frame.int(3) == Some(1) {
                    return truncated = true;
                }
                let (symbol, module) =
                    (database.string(frame.int(0).filter(|_| frame.int(2) != Some(1))), database.string(frame.int(1)));
                let address = frame.int(4).unwrap_or(0) as u64;
                let place =
                    named.place(symbol.as_deref().unwrap_or(UNKNOWN), module.as_deref().unwrap_or(UNKNOWN), address);
                named.batch.frames.push(place);
            };
            if stacks.as_mut().is_some_and(|stacks| Database::rows_of(stacks, id, add_frame).is_err()) {
                sink.diagnostics.count(Trouble::BadRecord, 1);
            }
            if named.batch.frames.len() == first_frame {
                let place = named.place(UNKNOWN, UNKNOWN, 0);
                named.batch.frames.push(place);
            }
            let (owner, batch) = (export.seen.thread(row.int(3)), &mut named.batch);
            let event = batch.intern("cpu-clock");
            batch.samples.push(Sample {
                ts,
                dur,
                period: dur.unwrap_or(1),
                cpu: row.int(2).map(|cpu| cpu as u32),
                pid: owner.map(|owner| owner.pid as i32),
                tid: owner.map(|owner| owner.tid as i32),
                comm: None,
                event,
                leaf: batch.frames[first_frame],
                frames: first_frame..batch.frames.len(),
                truncated,
            });
            Span::at(ts).add_to(&mut span);
            if batch.frames.len() >= BATCH_ROWS {
                profile.add(std::mem::take(&mut named), &mut sink.rows);
            }
        },
    )?;
    let Some(span) = span else { return Ok(()) };
    profile.add(named, &mut sink.rows);
    sink.covers("samples", span);
    profile.finish("Nsight Systems found none; record with --resolve-symbols=true, on binaries that have them", sink)
}

fn read_switches(export: &mut Export<'_>, sink: &mut Sink<'_>) -> Result<()> {
    const RUNNING: i64 = 1;
    let (mut trace, mut batch, mut rows, mut tracked) =
        (kernel::Trace::of_chosen_threads(), Batch::default(), 0, Ok(()));
    let columns = ["start", "cpu", "isSchedIn", "globalTid", "threadState"];
    export.database.each("SCHED_EVENTS", &columns, "ORDER BY start, isSchedIn", sink, |row, sink| {
        let Some((ts, Owner { pid, tid })) = row.int(0).zip(export.seen.thread(row.int(3))) else {
            return sink.diagnostics.count(Trouble::BadRecord, 1);
        };
        let cpu = row.int(1).map_or(UNKNOWN_CPU, |cpu| cpu as u32);
        let what = if row.int(2) == Some(1) {
            What::SwitchIn
        } else {
            What::SwitchOut { preempted: row.int(4) == Some(RUNNING) }
        };
        trace.know_thread(tid as i32, Some(pid as i32), "", None);
        batch.signal(Context { ts, cpu, tid: tid as i32, pid: Some(pid as i32), ..Context::default() }, what);
        rows += 1;
        if rows % BATCH_ROWS == 0 && tracked.is_ok() {
            tracked = trace.add_in_order(std::mem::take(&mut batch), sink);
        }
    })?;
    tracked?;
    trace.add_in_order(batch, sink)?;
    trace.finish(sink)
}
