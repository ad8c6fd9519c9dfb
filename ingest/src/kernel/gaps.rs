//! The stretches in which some CPU's events were lost.
//!
//! A recording marks a gap at its end, but trackers must know at its start. So signals wait in a
//! queue, where the last one before a gap can still be marked.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use tracelake_schema::Span;

use super::signal::{Signal, What};

/// In signals. A gap that began earlier than this is still left out of `coverage` in full.
const LOOK_BACK: usize = 128 * 1024;

#[derive(Default)]
pub(super) struct Gaps {
    queue: VecDeque<Vec<Signal>>,
    queued: usize,
    released: usize,
    cpus: HashMap<u32, Cpu>,
    /// CPUs whose gap began before the front of the queue.
    begun: HashSet<u32>,
    /// A start of `i64::MIN` is the start of the trace.
    gaps: Vec<Span>,
    pub span: Option<Span>,
}

#[derive(Default)]
struct Cpu {
    /// Its latest signal's time, and number in the whole trace.
    last: Option<(i64, usize)>,
    is_lost: bool,
}

impl Gaps {
    pub fn push(&mut self, signals: Vec<Signal>) {
        let first = self.released + self.queued;
        let mut before_gaps = Vec::new();
        for (number, Signal { context, what, .. }) in (first..).zip(&signals) {
            let cpu = self.cpus.entry(context.cpu).or_default();
            if matches!(what, What::Lost) {
                cpu.is_lost = true;
                before_gaps.push((context.cpu, cpu.last.map(|(_, number)| number)));
                continue;
            }
            if std::mem::take(&mut cpu.is_lost) {
                self.gaps.push(Span { start: cpu.last.map_or(i64::MIN, |(ts, _)| ts), end: context.ts });
            }
            cpu.last = Some((context.ts, number));
            Span::at(context.ts).add_to(&mut self.span);
        }
        self.queued += signals.len();
        self.queue.push_back(signals);
        for (cpu, number) in before_gaps {
            match number.and_then(|number| self.waiting(number)) {
                Some(signal) => signal.gap_follows = true,
                None => drop(self.begun.insert(cpu)),
            }
        }
    }

    fn waiting(&mut self, number: usize) -> Option<&mut Signal> {
        let mut index = number.checked_sub(self.released)?;
        for signals in &mut self.queue {
            if index < signals.len() {
                return signals.get_mut(index);
            }
            index -= signals.len();
        }
        None
    }

    /// The oldest signals, if they have waited long enough, and the CPUs lost from before them.
    pub fn pop(&mut self, at_end: bool) -> Option<(HashSet<u32>, Vec<Signal>)> {
        let signals = self.queue.pop_front_if(|front| at_end || self.queued - front.len() >= LOOK_BACK)?;
        self.queued -= signals.len();
        self.released += signals.len();
        Some((std::mem::take(&mut self.begun), signals))
    }

    /// The time that every CPU covers.
    pub fn covered(&mut self) -> Vec<Span> {
        let Some(Span { start: mut from, end }) = self.span else { return Vec::new() };
        let never_back = self.cpus.values().filter(|cpu| cpu.is_lost);
        self.gaps.extend(never_back.map(|cpu| Span { start: cpu.last.map_or(from, |(ts, _)| ts), end }));
        self.gaps.push(Span::at(end));
        self.gaps.sort_by_key(|gap| gap.start);
        let mut covered = Vec::new();
        for gap in &self.gaps {
            if gap.start > from {
                covered.push(Span { start: from, end: gap.start });
            }
            from = from.max(gap.end);
        }
        covered
    }

    pub fn cpus(&self) -> usize {
        self.cpus.len()
    }
}
