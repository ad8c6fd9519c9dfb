//! Numbers a source's functions, and the code addresses in each. There can be millions, so their names share one text.

use std::ops::Range;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use tracelake_schema::tables::{FUNCTION_SHIFT, Function};

use super::{Digest, UNKNOWN, digest, intern};
use crate::error::Result;
use crate::sink::Sink;

#[derive(Default)]
pub(crate) struct Functions {
    numbers: HashMap<Digest, u32>,
    all: Vec<Entry>,
    names: String,
    modules: IndexSet<String, RandomState>,
}

struct Entry {
    name: Range<usize>,
    module: u32,
    locations: u32,
    samples: u64,
}

impl Functions {
    pub fn number(&mut self, name: &str, module: &str) -> usize {
        let module = intern(&mut self.modules, module);
        *self.numbers.entry(digest(name.as_bytes(), module)).or_insert_with(|| {
            let start = self.names.len();
            self.names.push_str(name);
            self.all.push(Entry { name: start..self.names.len(), module, locations: 0, samples: 0 });
            self.all.len() as u32 - 1
        }) as usize
    }

    /// Returns its number.
    pub(super) fn add_location(&mut self, function: usize) -> i64 {
        let count = &mut self.all[function].locations;
        *count += 1;
        (function as i64) << FUNCTION_SHIFT | i64::from(*count - 1)
    }

    #[inline]
    pub(super) fn add_sample(&mut self, location: i64) {
        self.all[(location >> FUNCTION_SHIFT) as usize].samples += 1;
    }

    /// The function's name and module.
    #[inline]
    pub(super) fn of(&self, location: i64) -> (&str, &str) {
        self.names_of(&self.all[(location >> FUNCTION_SHIFT) as usize])
    }

    fn names_of(&self, entry: &Entry) -> (&str, &str) {
        (&self.names[entry.name.clone()], &self.modules[entry.module as usize])
    }

    /// Each module with the number of its samples that have no name.
    pub fn unnamed(&self) -> impl Iterator<Item = (&str, u64)> {
        let sampled =
            self.all.iter().filter(|entry| entry.samples > 0).map(|entry| (self.names_of(entry), entry.samples));
        sampled.filter(|((name, _), _)| *name == UNKNOWN).map(|((_, module), samples)| (module, samples))
    }

    pub fn samples(&self) -> u64 {
        self.all.iter().map(|entry| entry.samples).sum()
    }

    pub fn write(&self, sink: &mut Sink<'_>) -> Result<()> {
        let mut numbers = 0..;
        for part in self.all.chunks(super::ROWS_AT_ONCE) {
            for ((function, module), function_id) in part.iter().map(|entry| self.names_of(entry)).zip(&mut numbers) {
                sink.rows.push(Function { function_id, function, module });
            }
            sink.flush()?;
        }
        Ok(())
    }
}
