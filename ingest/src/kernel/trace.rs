//! One recording's kernel events, on their way through the trackers.

use foldhash::HashSet;
use tracelake_schema::{Fork, Rows, Span};

use super::batch::{Batch, MAX_KINDS};
use super::block::Block;
use super::gaps::Gaps;
use super::gpu::Gpu;
use super::interrupts::Interrupts;
use super::markers::Markers;
use super::merge::Merge;
use super::power::Power;
use super::scheduler::{Scheduler, Waker};
use super::signal::{Signal, What};
use super::sleep::Sleep;
use super::threads::{Families, Names};
use crate::diagnostics::Trouble;
use crate::error::{Fault, Place, Result};
use crate::sink::Sink;

#[derive(Default)]
pub(crate) struct Trace {
    kinds: HashSet<String>,
    merge: Merge,
    gaps: Gaps,
    /// The CPUs that are in a gap now.
    lost: HashSet<u32>,
    names: Names,
    families: Families,
    scheduler: Scheduler,
    block: Block,
    interrupts: Interrupts,
    power: Power,
    sleep: Sleep,
    markers: Markers,
    gpu: Gpu,
}

impl Trace {
    /// For a recording that saw only some threads.
    pub fn of_chosen_threads() -> Trace {
        let mut trace = Trace::default();
        trace.scheduler.chosen = Some(HashSet::default());
        trace
    }

    /// For a recording that is in order of time.
    pub fn add_in_order(&mut self, batch: Batch, sink: &mut Sink<'_>) -> Result<()> {
        let signals = self.store(batch, sink)?;
        self.track(signals, false, sink)
    }

    /// For batches that overlap in time. No later batch has an event before `horizon`.
    pub fn add(&mut self, batch: Batch, horizon: Option<i64>, sink: &mut Sink<'_>) -> Result<()> {
        let signals = self.store(batch, sink)?;
        self.merge.add(signals);
        let signals = self.merge.release(horizon);
        self.track(signals, false, sink)
    }

    fn store(&mut self, batch: Batch, sink: &mut Sink<'_>) -> Result<Vec<Signal>> {
        for table in batch.tables {
            let (name, rows) = table.finish()?;
            sink.writer.write_events(&name, rows)?;
            if self.kinds.insert(name) && self.kinds.len() > MAX_KINDS {
                return Err(Fault::PastLimit {
                    place: Place::Byte(0),
                    what: "the number of kinds of event",
                    limit: MAX_KINDS.to_string(),
                });
            }
        }
        self.names.absorb(batch.names);
        Ok(batch.signals)
    }

    fn track(&mut self, signals: Vec<Signal>, at_end: bool, sink: &mut Sink<'_>) -> Result<()> {
        self.gaps.push(signals);
        while let Some((lost, signals)) = self.gaps.pop(at_end) {
            lost.into_iter().for_each(|cpu| self.begin_gap(cpu, &mut sink.rows));
            signals.into_iter().for_each(|signal| self.feed(signal, sink));
            sink.flush()?;
        }
        Ok(())
    }

    fn feed(&mut self, Signal { context, what, gap_follows }: Signal, sink: &mut Sink<'_>) {
        if matches!(what, What::Lost) {
            return;
        }
        if !self.lost.is_empty() && self.lost.remove(&context.cpu) {
            self.block.forget();
            self.scheduler.in_gap = !self.lost.is_empty();
        }
        let start = self.gaps.span.map_or(context.ts, |span| span.start);
        let (rows, names): (&mut Rows, _) = (&mut sink.rows, &self.names);
        let waker = || match self.interrupts.running_on(context.cpu) {
            Some(handler) => Waker::Interrupt(Some(handler)),
            None if context.in_interrupt || context.tid == 0 => Waker::Interrupt(None),
            None => Waker::Thread(context.tid),
        };
        self.scheduler.seen(&context, start);
        match what {
            What::Seen | What::Lost => {}
            What::Switch { prev, state, next } => self.scheduler.switch(&context, prev, state, next, names, rows),
            What::SwitchIn => self.scheduler.switch_in(&context, names, rows),
            What::SwitchOut { preempted } => self.scheduler.switch_out(&context, preempted, names, rows),
            What::Leaving(state) => self.scheduler.leaving(&context, state),
            What::Exit => self.scheduler.exit(&context, names, rows),
            What::Waking(tid) => self.scheduler.waking(context.ts, tid, waker()),
            What::Wakeup(tid) => self.scheduler.wakeup(context.ts, tid, waker, names, rows),
            What::Fork { parent, child } => {
                self.families.fork(parent, child, sink.options.target, names);
                sink.recording.note_fork(Fork(context.ts, parent.into(), child.into()));
            }
            What::Exec(tid) => self.families.exec(tid),
            What::Block(event) => self.block.feed(&context, event, rows),
            What::Enter { handler, irq, name } => self.interrupts.enter(&context, handler, irq, name),
            What::Leave(handler) => self.interrupts.leave(&context, handler, rows),
            What::Idle { cpu, state } => self.power.idle(context.ts, cpu, state, start, rows),
            What::Frequency { cpu, khz } => self.power.frequency(context.ts, cpu, khz, rows),
            What::Sleep(event) => self.sleep.feed(context.ts, *event, start, rows),
            What::Gpu(event) => self.gpu.feed(&context, *event, rows),
            What::UnknownGpuEvent => sink.diagnostics.count(Trouble::Unsupported, 1),
            What::Marker(marker) => self.markers.feed(&context, marker, rows, &mut sink.recording),
        }
        if gap_follows {
            self.begin_gap(context.cpu, &mut sink.rows);
        }
    }

    fn begin_gap(&mut self, cpu: u32, rows: &mut Rows) {
        self.gpu.forget(rows);
        self.lost.insert(cpu);
        self.scheduler.forget(cpu);
        self.block.forget();
        self.interrupts.forget(cpu);
        self.power.forget(cpu);
        self.sleep.forget();
        self.markers.forget();
    }

    /// Ends what is still open at the end of the recording.
    pub fn finish(&mut self, sink: &mut Sink<'_>) -> Result<()> {
        let signals = self.merge.release(None);
        self.track(signals, true, sink)?;
        let Some(span) = self.gaps.span else { return Ok(()) };
        self.scheduler.finish(span.end, &self.names, &mut sink.rows);
        self.power.finish(span.end, &mut sink.rows);
        self.sleep.finish(span.end, &mut sink.rows);
        self.block.forget();
        self.interrupts.finish();
        self.markers.forget();
        self.gpu.forget(&mut sink.rows);
        let unpaired = self.scheduler.unpaired
            + self.block.unpaired
            + self.interrupts.unpaired
            + self.power.unpaired
            + self.sleep.unpaired
            + self.markers.unpaired()
            + self.gpu.unpaired();
        sink.diagnostics.count(Trouble::Unpaired, unpaired);

        let has = |event: &str| self.kinds.contains(event);
        let kinds = [
            ("scheduler", self.scheduler.is_recorded),
            ("block", has("block_rq_issue") && has("block_rq_complete")),
            ("interrupts", self.interrupts.is_recorded),
            ("gpu", self.gpu.is_recorded),
            ("media", sink.recording.has_media),
            ("power", has("cpu_idle") || has("cpu_frequency") || self.sleep.is_recorded()),
        ];
        let covered = self.gaps.covered();
        sink.recording.has_gaps = covered != [span];
        for (kind, _) in kinds.into_iter().filter(|(_, is_recorded)| *is_recorded) {
            covered.iter().for_each(|span| sink.covers(kind, *span));
        }
        Ok(())
    }

    /// For formats that have no better record of their threads.
    pub fn write_threads(&self, sink: &mut Sink<'_>) {
        self.families.write(&self.names, sink.options.target, &mut sink.rows);
    }

    /// Takes what a recording says of a thread outside its events.
    pub fn know_thread(&mut self, tid: i32, pid: Option<i32>, name: &str, process: Option<&str>) {
        self.names.listed(tid, pid, name, process);
    }

    pub fn span(&self) -> Option<Span> {
        self.gaps.span
    }

    /// The CPUs that gave events.
    pub fn cpus(&self) -> usize {
        self.gaps.cpus()
    }
}
