//! Follows the whole system's suspends, and the wakelocks that prevent them.

use std::collections::{BTreeMap, BTreeSet};

use tracelake_schema::tables::PowerState;
use tracelake_schema::{Rows, Value};

use super::Field;

/// The steps of a suspend in which the trace's clock shows the time asleep: it catches up on waking.
const ASLEEP: [&str; 3] = ["machine_suspend", "timekeeping_freeze", "syscore_resume"];

#[derive(Debug)]
pub(crate) struct SleepEvent {
    /// The `kind` and `state` of `power_states`.
    key: (&'static str, String),
    begins: bool,
}

impl SleepEvent {
    pub(super) fn is_one(event: &str) -> bool {
        event.starts_with("suspend_resume") || event.starts_with("wakeup_source_")
    }

    /// Text has the fields only as a message, such as `machine_suspend[3] begin`.
    pub(super) fn read(event: &str, fields: &[Field<'_>]) -> Option<SleepEvent> {
        let field = |wanted: &[&str]| fields.iter().find(|(key, _)| wanted.contains(key)).map(|(_, value)| *value);
        let text = field(&["name", "action", "message"]).and_then(|value| match value {
            Value::Text(text) => Some(text),
            _ => None,
        });
        if let Some(change) = event.strip_prefix("wakeup_source_") {
            return Some(SleepEvent { key: ("wakelock", text?.to_owned()), begins: change == "activate" });
        }
        let step = if event == "suspend_resume_minimal" {
            Some(event)
        } else {
            ASLEEP.into_iter().find(|step| text.is_some_and(|text| text.starts_with(step)))
        };
        let begins = match field(&["start"]) {
            Some(Value::Int(start)) => start != 0,
            _ => text?.ends_with("begin"),
        };
        Some(SleepEvent { key: ("suspend", step?.to_owned()), begins })
    }
}

#[derive(Default)]
pub(super) struct Sleep {
    open: BTreeMap<(&'static str, String), i64>,
    seen: BTreeSet<(&'static str, String)>,
    has_gaps: bool,
    pub unpaired: u64,
}

impl Sleep {
    pub fn feed(&mut self, ts: i64, SleepEvent { key, begins }: SleepEvent, trace_start: i64, rows: &mut Rows) {
        let is_first = self.seen.insert(key.clone()) && !self.has_gaps;
        if begins {
            self.open.entry(key).or_insert(ts);
        } else if let Some(since) = self.open.remove(&key) {
            write(&key, since, ts, false, rows);
        } else if is_first && key.0 == "wakelock" {
            write(&key, trace_start, ts, true, rows);
        } else {
            self.unpaired += 1;
        }
    }

    pub fn forget(&mut self) {
        self.has_gaps = true;
        self.unpaired += std::mem::take(&mut self.open).len() as u64;
    }

    pub fn finish(&mut self, trace_end: i64, rows: &mut Rows) {
        self.open.iter().for_each(|(key, since)| write(key, *since, trace_end, true, rows));
    }

    pub fn is_recorded(&self) -> bool {
        !self.seen.is_empty()
    }
}

fn write((kind, state): &(&str, String), ts: i64, end: i64, clipped: bool, rows: &mut Rows) {
    rows.push(PowerState { ts, dur: end.saturating_sub(ts).max(0), scope: "system", kind, state, clipped });
}
