//! Counts what a reader could not use. Nothing is dropped without passing through here.

use indexmap::IndexMap;
use tracelake_schema::Rows;
use tracelake_schema::tables::{Diagnostic, Metric};

use crate::error::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Trouble {
    Truncated,
    BadRecord,
    /// Sound records of a kind that holds data, but that the reader does not know.
    Unsupported,
    LostEvents,
    LostSamples,
    Throttled,
    /// Intervals with only one end in the trace.
    Unpaired,
    NoSymbols,
}

impl Trouble {
    fn name(self) -> &'static str {
        match self {
            Trouble::Truncated => "truncated",
            Trouble::BadRecord => "bad_record",
            Trouble::Unsupported => "unsupported",
            Trouble::LostEvents => "lost_events",
            Trouble::LostSamples => "lost_samples",
            Trouble::Throttled => "throttled",
            Trouble::Unpaired => "unpaired",
            Trouble::NoSymbols => "no_symbols",
        }
    }

    /// Words that follow the count.
    fn summary(self) -> &'static str {
        match self {
            Trouble::Truncated | Trouble::NoSymbols => "",
            Trouble::BadRecord => "record(s) could not be read and are left out",
            Trouble::Unsupported => "record(s) are of a kind that tracelake does not read",
            Trouble::LostEvents => "event(s) or more were lost while recording; record with a larger buffer",
            Trouble::LostSamples => "sample(s) were lost while recording; give perf a larger -m or a lower -F",
            Trouble::Throttled => {
                "time(s) the kernel throttled sampling, so CPU time is understated; give perf a lower -F"
            }
            Trouble::Unpaired => "interval(s) have one end missing and are left out",
        }
    }

    /// The file is at fault, and not the recording.
    fn is_damage(self) -> bool {
        matches!(self, Trouble::Truncated | Trouble::BadRecord)
    }
}

#[derive(Debug)]
struct Entry {
    trouble: Trouble,
    count: u64,
    first: Option<(Place, String)>,
    /// Stands in place of the usual message.
    message: Option<String>,
}

impl Entry {
    fn message(&self) -> String {
        let (count, summary) = (self.count, self.trouble.summary());
        match (&self.message, &self.first) {
            (Some(message), _) => message.clone(),
            (_, Some((place, cause))) if self.trouble == Trouble::Truncated => {
                format!("the file is cut short at {place}: {cause}")
            }
            (_, Some((place, cause))) => format!("{count} {summary} (first at {place}: {cause})"),
            _ => format!("{count} {summary}"),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Diagnostics {
    entries: Vec<Entry>,
    unused: IndexMap<String, u64>,
}

impl Diagnostics {
    fn entry(&mut self, trouble: Trouble) -> &mut Entry {
        let found = self.entries.iter().position(|entry| entry.trouble == trouble && entry.message.is_none());
        let index = found.unwrap_or_else(|| {
            self.entries.push(Entry { trouble, count: 0, first: None, message: None });
            self.entries.len() - 1
        });
        &mut self.entries[index]
    }

    pub fn count(&mut self, trouble: Trouble, count: u64) {
        if count > 0 {
            let entry = self.entry(trouble);
            entry.count = entry.count.saturating_add(count);
        }
    }

    /// Counts one, and keeps the place and cause of the first.
    pub fn note(&mut self, trouble: Trouble, place: Place, cause: impl ToString) {
        let entry = self.entry(trouble);
        // Several layers may each notice the one cut.
        entry.count = if trouble == Trouble::Truncated { 1 } else { entry.count + 1 };
        entry.first.get_or_insert_with(|| (place, cause.to_string()));
    }

    /// A row of its own.
    pub fn report(&mut self, trouble: Trouble, count: u64, message: String) {
        self.entries.push(Entry { trouble, count, first: None, message: Some(message) });
    }

    /// Counts records that hold nothing for any table.
    pub fn unused(&mut self, kind: &str, count: u64) {
        match self.unused.get_mut(kind) {
            Some(total) => *total += count,
            None => drop(self.unused.insert(kind.to_owned(), count)),
        }
    }

    /// Adds those of a chunk, whose places count from `origin`, the lines or bytes before it.
    pub fn absorb(&mut self, chunk: Diagnostics, origin: u64) {
        for Entry { trouble, count, first, .. } in chunk.entries {
            let moved = |(place, cause)| match place {
                Place::Line(line) => (Place::Line(origin + line), cause),
                Place::Byte(byte) => (Place::Byte(origin + byte), cause),
            };
            self.count(trouble, count);
            let entry = self.entry(trouble);
            entry.first = entry.first.take().or(first.map(moved));
        }
        chunk.unused.iter().for_each(|(kind, count)| self.unused(kind, *count));
    }

    pub fn damage(&self) -> Option<String> {
        self.entries.iter().find(|entry| entry.trouble.is_damage()).map(Entry::message)
    }

    /// Leaves out what nearly every recording has; the reports say where that matters.
    pub fn warnings(&self) -> Vec<String> {
        let notable = |entry: &&Entry| !matches!(entry.trouble, Trouble::Unpaired | Trouble::NoSymbols);
        self.entries.iter().filter(notable).map(Entry::message).collect()
    }

    pub fn write(&self, rows: &mut Rows) {
        for entry in &self.entries {
            let count = entry.count.try_into().unwrap_or(i64::MAX);
            rows.push(Diagnostic { kind: entry.trouble.name(), count, message: &entry.message() });
        }
        for (name, count) in &self.unused {
            rows.push(Metric {
                section: "unused",
                name,
                value: Some(*count as f64),
                unit: Some("records"),
                ..Metric::default()
            });
        }
    }
}

/// The start of some input, fit for a message.
pub(crate) fn excerpt(text: &str) -> String {
    let shown: String = text.trim().chars().take(60).collect();
    format!("`{shown}{}`", if shown.len() < text.trim().len() { "…" } else { "" })
}
