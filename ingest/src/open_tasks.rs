//! Pairs the begins and ends of tasks that nest.

use std::hash::Hash;

use foldhash::HashMap;

const MAX_DEPTH: usize = 4096;

/// `K` tells one stack of tasks from another: a thread, or the id of an asynchronous task.
pub(crate) struct OpenTasks<K, T> {
    stacks: HashMap<K, Vec<(i64, T)>>,
    pub unpaired: u64,
}

impl<K, T> Default for OpenTasks<K, T> {
    fn default() -> Self {
        OpenTasks { stacks: HashMap::default(), unpaired: 0 }
    }
}

impl<K: Hash + Eq, T> OpenTasks<K, T> {
    pub fn begin(&mut self, key: K, ts: i64, task: T) {
        let stack = self.stacks.entry(key).or_default();
        if stack.len() >= MAX_DEPTH {
            self.unpaired += stack.drain(..MAX_DEPTH / 2).count() as u64;
        }
        stack.push((ts, task));
    }

    /// Ends the innermost task that fits, and gives its start and length.
    pub fn end(&mut self, key: &K, end: i64, fits: impl Fn(&T) -> bool) -> Option<(i64, i64, T)> {
        let found = self.stacks.get_mut(key).and_then(|stack| {
            let task = stack.remove(stack.iter().rposition(|(_, task)| fits(task))?);
            Some((task, stack.is_empty()))
        });
        self.unpaired += u64::from(found.is_none());
        let ((ts, task), was_last) = found?;
        if was_last {
            self.stacks.remove(key);
        }
        Some((ts, end.saturating_sub(ts).max(0), task))
    }

    pub fn forget(&mut self) {
        self.forget_where(|_| true);
    }

    pub fn forget_where(&mut self, is_lost: impl Fn(&K) -> bool) {
        self.unpaired +=
            self.stacks.extract_if(|key, _| is_lost(key)).map(|(_, stack)| stack.len() as u64).sum::<u64>();
    }
}
