//! Stack samples. The device has unwound them, and each writer sends a stack, frame or name only once.

use foldhash::HashMap;
use tracelake_schema::{Clock, Span};

use super::clocks::clock_of;
use super::facts::Threads;
use super::wire::Fields;
use crate::diagnostics::Trouble;
use crate::error::Result;
use crate::profile::{NamedBatch, NamedProfile, Sample, UNKNOWN};
use crate::sink::Sink;
use crate::symbols::demangle;

const BATCH_FRAMES: usize = 64 * 1024;

/// What one writer has sent so far, each by its id.
#[derive(Default)]
struct Sequence {
    clock: Option<Clock>,
    event: String,
    period: i64,
    dur: Option<i64>,
    functions: HashMap<i64, String>,
    path_parts: HashMap<i64, String>,
    /// The last part of its path.
    mappings: HashMap<i64, i64>,
    /// The function, the mapping, and the address in it.
    frames: HashMap<i64, [i64; 3]>,
    /// Outermost first.
    stacks: HashMap<i64, Vec<i64>>,
    /// The frames' places in the current batch.
    places: HashMap<i64, u32>,
}

#[derive(Default)]
pub(super) struct Samples {
    sequences: HashMap<i64, Sequence>,
    named: NamedBatch,
    profile: NamedProfile,
    span: Option<Span>,
}

fn sequence_id(packet: Fields<'_>) -> i64 {
    packet.int(10).unwrap_or(0)
}

impl Samples {
    pub fn take_state(&mut self, packet: Fields<'_>) {
        if packet.int(13).is_some_and(|flags| flags & 1 != 0) || packet.int(41) == Some(1) {
            self.sequences.remove(&sequence_id(packet));
        }
        for (id, value) in packet.filter(|(id, _)| matches!(id, 12 | 59)) {
            let sequence = self.sequences.entry(sequence_id(packet)).or_default();
            if id == 12 { sequence.intern(value.fields()) } else { sequence.set_defaults(value.fields()) }
        }
    }

    pub fn clock_of(&self, packet: Fields<'_>) -> Clock {
        packet.int(58).map(clock_of).or_else(|| self.sequences.get(&sequence_id(packet))?.clock).unwrap_or(Clock::Boot)
    }

    pub fn add(
        &mut self,
        packet: Fields<'_>,
        sample: Fields<'_>,
        ts: Option<i64>,
        threads: &mut Threads,
        sink: &mut Sink<'_>,
    ) {
        const OUT_OF_SCOPE: i64 = 4;
        let Some(stack) = sample.int(4) else {
            let skipped = sample.int(18).is_some_and(|reason| reason != OUT_OF_SCOPE);
            return sink.diagnostics.count(Trouble::LostSamples, sample.int(17).unwrap_or(skipped.into()) as u64);
        };
        let sequence = self.sequences.entry(sequence_id(packet)).or_default();
        // A ring buffer may have overwritten the packet that defined it.
        let Some((ts, stack)) = ts.zip(sequence.stacks.get(&stack)) else {
            return sink.diagnostics.count(Trouble::LostSamples, 1);
        };
        let first_frame = self.named.batch.frames.len();
        for id in stack.iter().rev().chain(stack.is_empty().then_some(&0)) {
            let place = *sequence.places.entry(*id).or_insert_with(|| {
                let [function, mapping, address] = sequence.frames.get(id).copied().unwrap_or_default();
                let known = |name: Option<&'_ String>| {
                    name.filter(|name| !name.is_empty()).map_or(UNKNOWN, |name| name).to_owned()
                };
                let module = known(sequence.mappings.get(&mapping).and_then(|part| sequence.path_parts.get(part)));
                let module = if module == "kernel" { "[kernel.kallsyms]" } else { &module };
                self.named.place(&known(sequence.functions.get(&function)), module, address as u64)
            });
            self.named.batch.frames.push(place);
        }
        let (pid, tid) = (sample.int(2).map(|pid| pid as i32), sample.int(3).map(|tid| tid as i32));
        let thread = tid.filter(|tid| *tid > 0).map(|tid| threads.entry(tid).or_default());
        let comm = thread.and_then(|thread| {
            thread.pid = pid.or(thread.pid);
            Some(self.named.batch.intern(Some(&thread.name).filter(|name| !name.is_empty())?))
        });
        let batch = &mut self.named.batch;
        let event = batch.intern(if sequence.event.is_empty() { "samples" } else { &sequence.event });
        batch.samples.push(Sample {
            ts,
            dur: sequence.dur,
            period: sequence.period.max(1),
            cpu: sample.int(1).map(|cpu| cpu as u32),
            pid,
            tid,
            comm,
            event,
            leaf: batch.frames[first_frame],
            frames: first_frame..batch.frames.len(),
            truncated: sample.get(16).is_some(),
        });
        if sequence.dur.is_some() {
            Span::at(ts).add_to(&mut self.span);
        }
        if batch.frames.len() >= BATCH_FRAMES {
            self.write(sink);
        }
    }

    fn write(&mut self, sink: &mut Sink<'_>) {
        self.profile.add(std::mem::take(&mut self.named), &mut sink.rows);
        self.sequences.values_mut().for_each(|sequence| sequence.places.clear());
    }

    pub fn finish(mut self, sink: &mut Sink<'_>) -> Result<()> {
        if !self.named.batch.samples.is_empty() {
            self.write(sink);
        }
        self.span.inspect(|span| sink.covers("samples", *span));
        self.profile.finish("the device had none; record with simpleperf, and give --search-dir the binaries", sink)
    }
}

impl Sequence {
    fn set_defaults(&mut self, defaults: Fields<'_>) {
        self.clock = defaults.int(58).map(clock_of);
        let timebase = defaults.message(12).message(1);
        let counter = match timebase.int(4) {
            None if timebase.get(3).or(timebase.get(5)).is_none() => "cpu-clock",
            Some(1) => "cpu-clock",
            Some(3) => "task-clock",
            Some(10) => "cycles",
            Some(11) => "instructions",
            _ => "samples",
        };
        let name = timebase.text(10).or_else(|| timebase.message(3).text(1));
        self.event = name.filter(|name| !name.is_empty()).map_or_else(|| counter.to_owned(), |name| name.into_owned());
        let (period, interval) = (timebase.int(1), timebase.int(2).and_then(|hz| 1_000_000_000i64.checked_div(hz)));
        self.dur = match counter {
            "cpu-clock" | "task-clock" => period.or(interval),
            "cycles" => interval,
            _ => None,
        };
        self.period = period.or(self.dur).unwrap_or(1);
    }

    fn intern(&mut self, data: Fields<'_>) {
        for (kind, entry) in data.map(|(kind, entry)| (kind, entry.fields())) {
            let id = entry.int(1).unwrap_or(0);
            let ids = |field| entry.all(field).flat_map(|ids| ids.numbers()).map(|id| id as i64);
            match kind {
                5 => self.functions.extend(entry.get(2).map(|name| (id, demangle(name.bytes())))),
                6 => self.frames.extend([(id, [2, 3, 4].map(|field| entry.int(field).unwrap_or(0)))]),
                7 => self.stacks.extend([(id, ids(2).collect())]),
                17 => self.path_parts.extend(entry.text(2).map(|part| (id, part.into_owned()))),
                19 => self.mappings.extend(ids(7).last().map(|part| (id, part))),
                _ => {}
            }
        }
    }
}
