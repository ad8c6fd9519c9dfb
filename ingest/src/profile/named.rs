//! Profiles whose frames come with their names.

use std::ops::Range;

use foldhash::HashMap;
use rayon::slice::ParallelSliceMut;
use tracelake_schema::Rows;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Functions, Profile, ROWS_AT_ONCE, SampleBatch, UNKNOWN};
use crate::diagnostics::Trouble;
use crate::error::Result;
use crate::sink::Sink;
use crate::symbols::base_name;

/// A frame. There can be millions, so it holds a hash of its names in place of them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Code {
    address: u64,
    name: u64,
}

#[derive(Default)]
pub(crate) struct NamedBatch {
    pub batch: SampleBatch<Code>,
    /// By `Code::name`: where the symbol and the module's path are in `text`.
    names: HashMap<u64, [Range<usize>; 2]>,
    text: String,
}

impl NamedBatch {
    pub fn place(&mut self, symbol: &str, module: &str, address: u64) -> u32 {
        let name = xxh3_64_with_seed(symbol.as_bytes(), xxh3_64(module.as_bytes()));
        self.names.entry(name).or_insert_with(|| {
            [symbol, module].map(|part| {
                self.text.push_str(part);
                self.text.len() - part.len()..self.text.len()
            })
        });
        // Outside every module an address means nothing, and a broken chain yields no end of them.
        self.batch.add_place(Code { address: if (symbol, module) == (UNKNOWN, UNKNOWN) { 0 } else { address }, name })
    }

    pub fn symbol(&self, place: u32) -> &str {
        self.names_of(&self.batch.places[place as usize])[0]
    }

    fn names_of(&self, code: &Code) -> [&str; 2] {
        self.names[&code.name].clone().map(|part| &self.text[part])
    }
}

#[derive(Default)]
pub(crate) struct NamedProfile {
    profile: Profile<Code>,
}

impl NamedProfile {
    /// Writes the batch's rows, and returns each sample's stack.
    pub fn add(&mut self, mut named: NamedBatch, rows: &mut Rows) -> Vec<u32> {
        let batch = std::mem::take(&mut named.batch);
        let name = |code: &Code, functions: &mut Functions| {
            let [symbol, module] = named.names_of(code);
            functions.number(symbol, &base_name(module))
        };
        self.profile.add(batch, name, rows)
    }

    /// `lack` says why some frames have no names, and what to do.
    pub fn finish(mut self, lack: &str, sink: &mut Sink<'_>) -> Result<()> {
        let mut locations = self.profile.take_locations();
        locations.par_sort_unstable_by_key(|(_, location)| *location);
        for part in locations.chunks(ROWS_AT_ONCE) {
            part.iter()
                .for_each(|(code, location)| self.profile.write_location(*location, code.address, &[], &mut sink.rows));
            sink.flush()?;
        }
        self.profile.functions.write(sink)?;
        let total = self.profile.functions.samples() as f64;
        for (module, samples) in self.profile.functions.unnamed() {
            let share = 100.0 * samples as f64 / total;
            let message = format!("{module} has no names for {share:.1} % of the samples: {lack}");
            sink.diagnostics.report(Trouble::NoSymbols, samples, message);
        }
        Ok(())
    }
}
