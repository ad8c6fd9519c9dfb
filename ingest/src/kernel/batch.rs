//! The events of one chunk of a recording.

use std::sync::Arc;

use foldhash::HashMap;
use tracelake_schema::Value;

use super::event_table::EventTable;
use super::signal::{Context, Signal, What};
use super::sleep::SleepEvent;
use super::threads::Names;
use super::{Event, Malformed};

/// Linux has about 3,000 tracepoints.
pub(super) const MAX_KINDS: usize = 8192;

#[derive(Default)]
pub(crate) struct Batch {
    pub(super) tables: Vec<EventTable>,
    pub(super) signals: Vec<Signal>,
    pub(super) names: Names,
    by_name: HashMap<String, usize>,
    handlers: HashMap<String, Arc<String>>,
    scratch: [String; 2],
}

impl Batch {
    pub fn with_capacity(events: usize) -> Batch {
        Batch { signals: Vec::with_capacity(events), ..Batch::default() }
    }

    #[inline]
    pub fn push(&mut self, event: &Event<'_>) -> Result<(), Malformed> {
        let index = match self.by_name.get(event.name) {
            Some(&index) => index,
            None => self.add_table(event)?,
        };
        let table = &mut self.tables[index];
        let mut values = table.arrange(event.fields);
        let mut what = What::Seen;
        let context = &event.context;
        if let Some(known) = table.known {
            known.spell(&mut values, &mut self.scratch);
            what = known.signal(event.name, &values, &mut self.handlers).ok_or(Malformed::Fields)?;
            for &(name, tid) in known.named_threads() {
                if let (Value::Text(name), Value::Int(tid)) = (values[name], values[tid]) {
                    self.names.stated(tid as i32, name, context.ts);
                }
            }
        } else if let Some(kind) = table.gpu {
            // Drivers change their fields often; the row is kept whatever they are.
            what = kind.read(event.fields).map_or(What::UnknownGpuEvent, |event| What::Gpu(Box::new(event)));
        } else if SleepEvent::is_one(event.name) {
            what = SleepEvent::read(event.name, event.fields).map_or(What::Seen, |event| What::Sleep(Box::new(event)));
        }
        self.names.on_cpu(context, event.comm);
        table.push(event, &values);
        self.signal(*context, what);
        Ok(())
    }

    /// Passes on something that is no tracepoint.
    #[inline]
    pub fn signal(&mut self, context: Context, what: What) {
        self.signals.push(Signal { context, what, gap_follows: false });
    }

    /// Whether any signal refers to a sample's stack.
    pub fn has_stacks(&self) -> bool {
        self.signals.iter().any(|signal| signal.context.stack.is_some())
    }

    /// Marks all that would follow this batch on its CPU as lost.
    pub fn lose_the_rest(&mut self, cpu: u32, first_ts: i64) {
        let ts = self.signals.iter().map(|signal| signal.context.ts).max().unwrap_or(first_ts);
        self.signal(Context { ts, cpu, ..Context::default() }, What::Lost);
    }

    /// Whether nearly every thread that leaves a CPU is the one that was last seen to take it.
    pub fn shows_every_switch(&self) -> bool {
        let (mut on_cpu, mut switches, mut chained) = (HashMap::default(), 0, 0);
        for signal in &self.signals {
            if let What::Switch { prev, next, .. } = signal.what
                && let Some(expected) = on_cpu.insert(signal.context.cpu, next)
            {
                (switches, chained) = (switches + 1, chained + i32::from(expected == prev));
            }
        }
        switches > 0 && chained * 10 >= switches * 9
    }

    /// For a recording in which `sched_switch` shows only one side: the thread that leaves.
    pub fn keep_only_departures(&mut self) {
        for signal in &mut self.signals {
            match signal.what {
                What::Switch { state, .. } => signal.what = What::Leaving(state),
                What::Waking(_) | What::Wakeup(_) => signal.what = What::Seen,
                _ => {}
            }
        }
    }

    /// Replaces each stack, given as an index, with its number in the source.
    pub fn number_stacks(&mut self, numbers: &[u32]) {
        for signal in &mut self.signals {
            signal.context.stack = signal.context.stack.and_then(|index| numbers.get(index as usize).copied());
        }
    }

    fn add_table(&mut self, event: &Event<'_>) -> Result<usize, Malformed> {
        // The name becomes that of a folder.
        let plain = event.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if !plain || !(1..=240).contains(&event.name.len()) {
            return Err(Malformed::Name);
        }
        if self.tables.len() >= MAX_KINDS {
            return Err(Malformed::TooManyKinds(MAX_KINDS));
        }
        self.by_name.insert(event.name.to_owned(), self.tables.len());
        self.tables.push(EventTable::new(event));
        Ok(self.tables.len() - 1)
    }
}
