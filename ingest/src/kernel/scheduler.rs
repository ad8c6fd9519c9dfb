//! Follows each thread through running, runnable, sleeping and blocked.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use tracelake_schema::Rows;
use tracelake_schema::tables::ThreadState;

use super::signal::{Context, UNKNOWN_CPU};
use super::threads::Names;

const IDLE_TASK: i32 = 0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum State {
    Running,
    Runnable,
    Sleeping,
    Blocked,
}

impl State {
    /// From `prev_state`. None if the thread has ended.
    pub(super) fn after_switch(letters: &str) -> Option<State> {
        match letters.as_bytes() {
            [b'R', ..] => Some(State::Runnable),
            [b'X' | b'Z' | b'x', ..] => None,
            // `D|N` is how kernels before 4.14 print an idle worker.
            [b'D', rest @ ..] if !rest.contains(&b'N') => Some(State::Blocked),
            _ => Some(State::Sleeping),
        }
    }

    fn name(self) -> &'static str {
        match self {
            State::Running => "running",
            State::Runnable => "runnable",
            State::Sleeping => "sleeping",
            State::Blocked => "blocked",
        }
    }

    fn is_waiting(self) -> bool {
        matches!(self, State::Sleeping | State::Blocked)
    }
}

pub(super) enum Waker {
    Thread(i32),
    /// With the handler's name, if handlers were recorded.
    Interrupt(Option<Arc<String>>),
}

struct Spell {
    state: State,
    since: i64,
    cpu: u32,
    clipped: bool,
    stack: Option<u32>,
    /// `sched_waking` fires in the waker; `sched_wakeup` often does not.
    waking: Option<(i64, Waker)>,
    /// While running: the state in which it is about to leave the CPU.
    leaving_as: Option<State>,
}

impl Spell {
    fn new(state: State, since: i64, cpu: u32) -> Spell {
        Spell { state, since, cpu, clipped: false, stack: None, waking: None, leaving_as: None }
    }

    fn write(&self, tid: i32, end: i64, names: &Names, rows: &mut Rows) {
        let waker = self.waking.as_ref().map(|(_, waker)| waker);
        rows.push(ThreadState {
            ts: self.since,
            // Each CPU has its own `local` clock, so time can step back a little.
            dur: end.saturating_sub(self.since).max(0),
            cpu: (self.state == State::Running && self.cpu != UNKNOWN_CPU).then_some(self.cpu.into()),
            pid: names.pid(tid).map(i64::from),
            tid: tid.into(),
            state: self.state.name(),
            clipped: self.clipped,
            waker_tid: if let Some(Waker::Thread(tid)) = waker { Some(i64::from(*tid)) } else { None },
            waker_irq: if let Some(Waker::Interrupt(name)) = waker {
                Some(name.as_deref().map_or("[interrupt]", |name| name))
            } else {
                None
            },
            stack: self.stack.filter(|_| self.state != State::Running).map(i64::from),
        });
    }
}

#[derive(Default)]
pub(super) struct Scheduler {
    spells: HashMap<i32, Spell>,
    /// The thread on each CPU; None after a gap.
    on_cpu: HashMap<u32, Option<i32>>,
    /// For a recording of chosen threads, those that it has shown so far.
    pub chosen: Option<HashSet<i32>>,
    /// While any CPU is in a gap, a thread that seems to wait may be running there.
    pub in_gap: bool,
    pub is_recorded: bool,
    pub unpaired: u64,
}

impl Scheduler {
    /// A thread that is on a CPU with no switch before has been there since the trace began.
    #[inline]
    pub fn seen(&mut self, context: &Context, trace_start: i64) {
        let is_first = match &mut self.chosen {
            Some(chosen) => chosen.insert(context.tid),
            None => {
                !self.on_cpu.contains_key(&context.cpu) && self.on_cpu.insert(context.cpu, Some(context.tid)).is_none()
            }
        };
        if is_first && context.tid != IDLE_TASK {
            let spell = Spell { clipped: true, ..Spell::new(State::Running, trace_start, context.cpu) };
            self.spells.entry(context.tid).or_insert(spell);
        }
    }

    pub fn switch(
        &mut self,
        context: &Context,
        prev: i32,
        state: Option<State>,
        next: i32,
        names: &Names,
        rows: &mut Rows,
    ) {
        let expected = self.on_cpu.insert(context.cpu, Some(next)).flatten();
        if let Some(vanished) = expected.filter(|&expected| expected != prev) {
            self.drop_running(vanished, context.cpu);
        }
        self.leave_cpu(context, prev, state, names, rows);
        self.enter_cpu(context, next, names, rows);
    }

    pub fn switch_in(&mut self, context: &Context, names: &Names, rows: &mut Rows) {
        // This shows that it was not running before, whatever `seen` assumed.
        if self.spells.get(&context.tid).is_some_and(|spell| spell.clipped) {
            self.spells.remove(&context.tid);
        }
        self.enter_cpu(context, context.tid, names, rows);
    }

    pub fn switch_out(&mut self, context: &Context, preempted: bool, names: &Names, rows: &mut Rows) {
        let stated = self.spells.get(&context.tid).and_then(|spell| spell.leaving_as);
        let state = stated.unwrap_or(if preempted { State::Runnable } else { State::Sleeping });
        self.leave_cpu(context, context.tid, Some(state), names, rows);
    }

    pub fn leaving(&mut self, context: &Context, state: Option<State>) {
        if let Some(spell) = self.spells.get_mut(&context.tid).filter(|spell| spell.state == State::Running) {
            (spell.stack, spell.leaving_as) = (context.stack, state);
        }
    }

    pub fn exit(&mut self, context: &Context, names: &Names, rows: &mut Rows) {
        // A thread is switched out for the last time only after its recording has stopped.
        if self.chosen.is_some() {
            self.leave_cpu(context, context.tid, None, names, rows);
        }
    }

    fn leave_cpu(&mut self, context: &Context, tid: i32, state: Option<State>, names: &Names, rows: &mut Rows) {
        self.is_recorded = true;
        if tid == IDLE_TASK {
            return;
        }
        let running = self.spells.remove(&tid).filter(|spell| spell.state == State::Running);
        match &running {
            Some(spell) => spell.write(tid, context.ts, names, rows),
            None => self.unpaired += 1,
        }
        match state {
            Some(_) if self.in_gap => self.unpaired += 1,
            Some(state) => {
                let stack = context.stack.or(running.and_then(|spell| spell.stack));
                self.spells.insert(tid, Spell { stack, ..Spell::new(state, context.ts, context.cpu) });
            }
            None => {}
        }
    }

    fn enter_cpu(&mut self, context: &Context, tid: i32, names: &Names, rows: &mut Rows) {
        if tid == IDLE_TASK {
            return;
        }
        match self.spells.insert(tid, Spell::new(State::Running, context.ts, context.cpu)) {
            Some(Spell { state: State::Running, .. }) => self.unpaired += 1,
            Some(waited @ Spell { waking: Some((woken, _)), .. }) => {
                waited.write(tid, woken, names, rows);
                Spell::new(State::Runnable, woken, context.cpu).write(tid, context.ts, names, rows);
            }
            Some(spell) => spell.write(tid, context.ts, names, rows),
            None => {}
        }
    }

    pub fn waking(&mut self, ts: i64, tid: i32, waker: Waker) {
        if let Some(spell) = self.spells.get_mut(&tid).filter(|spell| spell.state.is_waiting()) {
            spell.waking = Some((ts, waker));
        }
    }

    pub fn wakeup(&mut self, ts: i64, tid: i32, waker: impl FnOnce() -> Waker, names: &Names, rows: &mut Rows) {
        match self.spells.get_mut(&tid) {
            Some(spell) if spell.state.is_waiting() => {
                spell.waking.get_or_insert_with(|| (ts, waker()));
                spell.write(tid, ts, names, rows);
                *spell = Spell::new(State::Runnable, ts, 0);
            }
            None if !self.in_gap && tid != IDLE_TASK => {
                drop(self.spells.insert(tid, Spell::new(State::Runnable, ts, 0)))
            }
            _ => {}
        }
    }

    /// A gap begins on `cpu`. Only the threads that run elsewhere are still known.
    pub fn forget(&mut self, cpu: u32) {
        self.in_gap = true;
        self.on_cpu.insert(cpu, None);
        let before = self.spells.len();
        self.spells.retain(|_, spell| spell.state == State::Running && spell.cpu != cpu);
        self.unpaired += (before - self.spells.len()) as u64;
    }

    fn drop_running(&mut self, tid: i32, cpu: u32) {
        if self.spells.get(&tid).is_some_and(|spell| spell.state == State::Running && spell.cpu == cpu) {
            self.spells.remove(&tid);
            self.unpaired += 1;
        }
    }

    pub fn finish(&mut self, trace_end: i64, names: &Names, rows: &mut Rows) {
        for (tid, spell) in self.spells.drain().filter(|_| self.is_recorded).collect::<BTreeMap<_, _>>() {
            Spell { clipped: true, ..spell }.write(tid, trace_end, names, rows);
        }
    }
}
