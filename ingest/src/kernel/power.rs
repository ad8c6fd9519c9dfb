//! Follows each CPU's idle state and frequency.

use std::collections::BTreeMap;

use tracelake_schema::Rows;
use tracelake_schema::tables::PowerState;

struct Spell {
    since: i64,
    /// The idle state's index, or kHz.
    value: Option<u32>,
}

#[derive(Default)]
struct Cpu {
    scope: String,
    idle: Option<Spell>,
    frequency: Option<Spell>,
    /// Whether the start of the trace is the only unknown in its idle history.
    has_history: bool,
}

#[derive(Default)]
pub(super) struct Power {
    cpus: BTreeMap<u32, Cpu>,
    pub unpaired: u64,
}

impl Power {
    fn cpu(&mut self, cpu: u32) -> &mut Cpu {
        self.cpus.entry(cpu).or_insert_with(|| Cpu { scope: format!("cpu{cpu}"), ..Cpu::default() })
    }

    /// With no state, the CPU leaves idle.
    pub fn idle(&mut self, ts: i64, cpu: u32, state: Option<u32>, trace_start: i64, rows: &mut Rows) {
        let cpu = self.cpu(cpu);
        if !std::mem::replace(&mut cpu.has_history, true) && state.is_none() {
            Spell { since: trace_start, value: None }.write(&cpu.scope, "idle", ts, true, rows);
        }
        if let Some(spell) = std::mem::replace(&mut cpu.idle, state.map(|_| Spell { since: ts, value: state })) {
            spell.write(&cpu.scope, "idle", ts, false, rows);
        }
    }

    pub fn frequency(&mut self, ts: i64, cpu: u32, khz: u32, rows: &mut Rows) {
        let cpu = self.cpu(cpu);
        if let Some(spell) = cpu.frequency.replace(Spell { since: ts, value: Some(khz) }) {
            spell.write(&cpu.scope, "frequency", ts, false, rows);
        }
    }

    /// A CPU records its own idle states, but may record any CPU's frequency.
    pub fn forget(&mut self, lost: u32) {
        let cpu = self.cpu(lost);
        cpu.has_history = true;
        let idle = cpu.idle.take();
        self.unpaired += self.cpus.values_mut().filter_map(|cpu| cpu.frequency.take()).chain(idle).count() as u64;
    }

    pub fn finish(&mut self, trace_end: i64, rows: &mut Rows) {
        for cpu in self.cpus.values() {
            cpu.idle.iter().for_each(|spell| spell.write(&cpu.scope, "idle", trace_end, true, rows));
            cpu.frequency.iter().for_each(|spell| spell.write(&cpu.scope, "frequency", trace_end, true, rows));
        }
    }
}

impl Spell {
    fn write(&self, scope: &str, kind: &str, end: i64, clipped: bool, rows: &mut Rows) {
        let state = self.value.map_or_else(|| "unknown".to_owned(), |value| value.to_string());
        rows.push(PowerState {
            ts: self.since,
            dur: end.saturating_sub(self.since).max(0),
            scope,
            kind,
            state: &state,
            clipped,
        });
    }
}
