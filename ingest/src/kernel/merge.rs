//! Puts the signals of batches that overlap in time into one order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::vec;

use super::signal::Signal;

#[derive(Default)]
pub(super) struct Merge {
    runs: Vec<vec::IntoIter<Signal>>,
    /// The time and CPU of each run's next signal, and the run.
    heads: BinaryHeap<Reverse<(i64, u32, usize)>>,
}

impl Merge {
    pub fn add(&mut self, mut signals: Vec<Signal>) {
        signals.sort_by_key(|signal| signal.context.ts);
        if let Some(first) = signals.first() {
            self.heads.push(Reverse((first.context.ts, first.context.cpu, self.runs.len())));
            self.runs.push(signals.into_iter());
        }
    }

    /// The signals before `horizon`, or all of them.
    pub fn release(&mut self, horizon: Option<i64>) -> Vec<Signal> {
        let is_due = |signal: &Signal| horizon.is_none_or(|horizon| signal.context.ts < horizon);
        let due = self.heads.iter().map(|Reverse((.., run))| self.runs[*run].as_slice().partition_point(is_due));
        let mut released = Vec::with_capacity(due.sum());
        while let Some(mut head) = self.heads.peek_mut() {
            let Reverse((ts, _, run)) = *head;
            if horizon.is_some_and(|horizon| ts >= horizon) {
                break;
            }
            released.extend(self.runs[run].next());
            match self.runs[run].as_slice().first() {
                Some(next) => *head = Reverse((next.context.ts, next.context.cpu, run)),
                None => {
                    PeekMut::pop(head);
                    self.runs[run] = vec::IntoIter::default();
                }
            }
        }
        released
    }
}
