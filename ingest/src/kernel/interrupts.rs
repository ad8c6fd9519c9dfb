//! Pairs the entry and exit of interrupt handlers on each CPU.

use std::sync::Arc;

use foldhash::HashMap;
use tracelake_schema::Rows;
use tracelake_schema::tables::Interrupt;

use super::signal::Context;

/// Innermost first: a device's handler can interrupt a softirq, but not the reverse.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Handler {
    Hard,
    Vector,
    Soft,
}

struct Entry {
    ts: i64,
    irq: i32,
    name: Arc<String>,
}

#[derive(Default)]
pub(super) struct Interrupts {
    open: HashMap<u32, [Option<Entry>; 3]>,
    pub is_recorded: bool,
    pub unpaired: u64,
}

impl Interrupts {
    pub fn enter(&mut self, context: &Context, handler: Handler, irq: i32, name: Arc<String>) {
        self.is_recorded = true;
        let slot = &mut self.open.entry(context.cpu).or_default()[handler as usize];
        self.unpaired += u64::from(slot.replace(Entry { ts: context.ts, irq, name }).is_some());
    }

    pub fn leave(&mut self, context: &Context, handler: Handler, rows: &mut Rows) {
        let Some(entry) = self.open.entry(context.cpu).or_default()[handler as usize].take() else {
            self.unpaired += 1;
            return;
        };
        rows.push(Interrupt {
            ts: entry.ts,
            dur: context.ts.saturating_sub(entry.ts).max(0),
            cpu: context.cpu.into(),
            kind: ["hard", "vector", "soft"][handler as usize],
            irq: entry.irq.into(),
            name: &entry.name,
        });
    }

    pub fn running_on(&self, cpu: u32) -> Option<Arc<String>> {
        Some(self.open.get(&cpu)?.iter().flatten().next()?.name.clone())
    }

    pub fn forget(&mut self, cpu: u32) {
        self.unpaired += self.open.remove(&cpu).iter().flatten().flatten().count() as u64;
    }

    pub fn finish(&mut self) {
        self.unpaired += self.open.drain().flat_map(|(_, entries)| entries).flatten().count() as u64;
    }
}
