//! The second pass, for one run of a CPU's bundles: turns their plain and compact events into kernel events.

use std::borrow::Cow;

use foldhash::HashMap;
use tracelake_schema::Value::{Int, Text};

use super::events;
use super::facts::Threads;
use super::runs::{Run, Store};
use super::wire::{Fields, Wire};
use crate::diagnostics::{Diagnostics, Trouble};
use crate::error::{Place, Result};
use crate::kernel::{Batch, Context, Event, Field, What, is_in_interrupt};

#[derive(Default)]
pub(super) struct Decoded {
    pub batch: Batch,
    pub diagnostics: Diagnostics,
    pub gaps: u64,
}

pub(super) fn decode(run: &Run, store: &Store, threads: &Threads) -> Result<Decoded> {
    let out = Decoded { batch: Batch::with_capacity(run.bytes() as usize / 16), ..Decoded::default() };
    let mut decoder = Decoder {
        out,
        threads,
        cpu: run.cpu,
        shift: 0,
        place: Place::Byte(0),
        on_cpu: None,
        unused: HashMap::default(),
    };
    let mut bytes = Vec::new();
    if let Some(before) = &run.before {
        store.load(before, &mut bytes)?;
        let compact = Compact::of(Fields::of(&bytes).message(4));
        decoder.on_cpu = compact.switches().last().map(|switch| switch.next.into_owned());
    }
    for bundle in &run.bundles {
        store.load(bundle, &mut bytes)?;
        (decoder.shift, decoder.place) = (bundle.shift.unwrap_or(0), Place::Byte(bundle.offset));
        if bundle.follows_loss {
            decoder.lose(run.first_ts);
        }
        let (mut fields, mut scratch, mut compact) = (Fields::of(&bytes), Vec::new(), None);
        for (id, value) in fields.by_ref() {
            match id {
                2 => decoder.add_plain(value.fields(), &mut scratch),
                4 => compact = Some(value.fields()),
                _ => {}
            }
        }
        compact.inspect(|compact| decoder.add_compact(&Compact::of(*compact)));
        if !fields.rest.is_empty() {
            decoder.out.diagnostics.note(Trouble::BadRecord, decoder.place, "an ftrace bundle is damaged");
            decoder.lose(run.first_ts);
        }
    }
    for (id, count) in decoder.unused {
        decoder.out.diagnostics.unused(&format!("ftrace events with id {id}"), count);
    }
    Ok(decoder.out)
}

struct Decoder<'a> {
    out: Decoded,
    threads: &'a Threads,
    cpu: u32,
    shift: i64,
    place: Place,
    /// By the last compact switch. Compact events leave out the thread on the CPU.
    on_cpu: Option<Task<'static>>,
    /// The count of each kind of event that is not read, by its field id.
    unused: HashMap<u32, u64>,
}

impl Decoder<'_> {
    fn lose(&mut self, first_ts: i64) {
        self.out.batch.lose_the_rest(self.cpu, first_ts);
        (self.out.gaps, self.on_cpu) = (self.out.gaps + 1, None);
    }

    #[inline]
    fn context(&self, ts: u64, tid: i32, flags: u64) -> Context {
        let (ts, in_interrupt) = ((ts as i64).wrapping_add(self.shift), is_in_interrupt(flags as u8));
        Context {
            ts,
            cpu: self.cpu,
            tid,
            in_interrupt,
            pid: self.threads.get(&tid).and_then(|thread| thread.pid),
            stack: None,
        }
    }

    #[inline]
    fn push(&mut self, event: &Event<'_>) {
        if let Err(malformed) = self.out.batch.push(event) {
            self.out.diagnostics.note(Trouble::BadRecord, self.place, malformed);
        }
    }

    #[inline]
    fn add_plain<'b>(&mut self, mut event: Fields<'b>, fields: &mut Vec<Field<'b>>) {
        let (mut ts, mut tid, mut flags, mut content) = (None, 0, 0, None);
        for (id, value) in event.by_ref() {
            match (id, value) {
                (1, _) => ts = Some(value.number()),
                (2, _) => tid = value.number() as i32,
                (5, _) => flags = value.number(),
                (_, Wire::Bytes(body)) => content = Some((id, Fields::of(body))),
                _ => {}
            }
        }
        let Some((ts, (id, body))) = ts.zip(content).filter(|_| event.rest.is_empty()) else {
            return self.out.diagnostics.note(Trouble::BadRecord, self.place, "an event has no time or content");
        };
        let Some(name) = events::read(id, body, fields) else {
            return *self.unused.entry(id).or_default() += 1;
        };
        let threads = self.threads;
        let comm = match fields.first() {
            Some(&("prev_comm", Text(comm))) => Some(comm),
            _ => threads.get(&tid).map(|thread| thread.name.as_str()).filter(|name| !name.is_empty()),
        };
        self.push(&Event { context: self.context(ts, tid, flags), comm, name, fields });
    }

    fn add_compact(&mut self, compact: &Compact<'_>) {
        let (mut wakings, mut current) = (compact.wakings().peekable(), self.on_cpu.take());
        let mut left_out = 0;
        for switch in compact.switches().map(Some).chain([None]) {
            while let Some(Waking { ts, woken, cpu, flags }) =
                wakings.next_if(|waking| switch.as_ref().is_none_or(|switch| waking.ts <= switch.ts))
            {
                let Some(waker) = &current else {
                    left_out += 1;
                    continue;
                };
                let fields = [
                    ("comm", Text(&woken.comm)),
                    ("pid", Int(woken.tid.into())),
                    ("prio", Int(woken.prio)),
                    ("target_cpu", Int(cpu)),
                ];
                let context = self.context(ts, waker.tid, flags);
                self.push(&Event { context, comm: Some(&waker.comm), name: "sched_waking", fields: &fields });
            }
            let Some(Switch { ts, state, next }) = switch else { break };
            if let Some(prev) = &current {
                let fields = [
                    ("prev_comm", Text(&prev.comm)),
                    ("prev_pid", Int(prev.tid.into())),
                    ("prev_prio", Int(prev.prio)),
                    ("prev_state", Int(state)),
                    ("next_comm", Text(&next.comm)),
                    ("next_pid", Int(next.tid.into())),
                    ("next_prio", Int(next.prio)),
                ];
                let context = self.context(ts, prev.tid, 0);
                self.push(&Event { context, comm: Some(&prev.comm), name: "sched_switch", fields: &fields });
            } else {
                left_out += 1;
                self.out.batch.signal(self.context(ts, next.tid, 0), What::SwitchIn);
            }
            current = Some(next);
        }
        self.on_cpu = current.map(Task::into_owned);
        self.out.diagnostics.count(Trouble::Unpaired, left_out);
        if compact.is_ragged() {
            self.out.diagnostics.note(Trouble::BadRecord, self.place, "the columns of compact events differ in length");
        }
    }
}

struct Task<'a> {
    tid: i32,
    prio: i64,
    comm: Cow<'a, str>,
}

impl Task<'_> {
    fn into_owned(self) -> Task<'static> {
        Task { comm: Cow::Owned(self.comm.into_owned()), ..self }
    }
}

struct Switch<'a> {
    ts: u64,
    state: i64,
    next: Task<'a>,
}

struct Waking<'a> {
    ts: u64,
    woken: Task<'a>,
    cpu: i64,
    flags: u64,
}

/// Switches and wakings as packed columns, by field id.
struct Compact<'a> {
    columns: [Wire<'a>; 13],
    comms: Vec<Cow<'a, str>>,
}

impl<'a> Compact<'a> {
    fn of(fields: Fields<'a>) -> Compact<'a> {
        let mut compact = Compact { columns: [Wire::Bytes(&[]); 13], comms: Vec::new() };
        for (id, value) in fields {
            match id {
                5 => compact.comms.push(value.text()),
                ..13 => compact.columns[id as usize] = value,
                _ => {}
            }
        }
        compact
    }

    /// The first time is whole, and each other counts from the one before.
    fn times(&self, column: usize) -> impl Iterator<Item = u64> {
        self.columns[column].numbers().scan(0u64, |ts, step| {
            *ts = ts.wrapping_add(step);
            Some(*ts)
        })
    }

    fn tasks(&self, columns: [usize; 3]) -> impl Iterator<Item = Task<'_>> {
        let [tids, prios, comms] = columns.map(|column| self.columns[column].numbers());
        tids.zip(prios).zip(comms).map(|((tid, prio), comm)| Task {
            tid: tid as i32,
            prio: (prio as i32).into(),
            comm: Cow::Borrowed(self.comms.get(comm as usize).map_or("", |comm| comm)),
        })
    }

    fn switches(&self) -> impl Iterator<Item = Switch<'_>> {
        let rows = self.times(1).zip(self.columns[2].numbers()).zip(self.tasks([3, 4, 6]));
        rows.map(|((ts, state), next)| Switch { ts, state: state as i64, next })
    }

    fn wakings(&self) -> impl Iterator<Item = Waking<'_>> {
        let flags = self.columns[12].numbers().chain(std::iter::repeat(0));
        let rows = self.times(7).zip(self.tasks([8, 10, 11])).zip(self.columns[9].numbers()).zip(flags);
        rows.map(|(((ts, woken), cpu), flags)| Waking { ts, woken, cpu: cpu as i64, flags })
    }

    fn is_ragged(&self) -> bool {
        let length = |column: usize| self.columns[column].bytes().iter().filter(|byte| **byte < 0x80).count();
        [[1, 2, 3, 4, 6], [7, 8, 9, 10, 11]]
            .map(|columns| columns.map(length))
            .iter()
            .any(|lengths| *lengths != [lengths[0]; 5])
    }
}
