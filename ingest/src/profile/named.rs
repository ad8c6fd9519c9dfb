//! Profiles whose frames come with their names.

use foldhash::HashMap;
use tracelake_schema::Rows;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Functions, Profile, SampleBatch, UNKNOWN};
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
    /// By `Code::name`: the symbol and the module.
    names: HashMap<u64, (String, String)>,
}

impl NamedBatch {
    pub fn place(&mut self, symbol: &str, module: &str, address: u64) -> u32 {
        let name = xxh3_64_with_seed(symbol.as_bytes(), xxh3_64(module.as_bytes()));
        self.names.entry(name).or_insert_with(|| (symbol.to_owned(), base_name(module)));
        // Outside every module an address means nothing, and a broken chain yields no end of them.
        self.batch.add_place(Code { address: if (symbol, module) == (UNKNOWN, UNKNOWN) { 0 } else { address }, name })
    }

    pub fn symbol(&self, place: u32) -> &str {
        &self.names[&self.batch.places[place as usize].name].0
    }
}

#[derive(Default)]
pub(crate) struct NamedProfile {
    profile: Profile<Code>,
    /// By `Code::name`.
    functions: HashMap<u64, usize>,
}

impl NamedProfile {
    /// Writes the batch's rows, and returns each sample's stack.
    pub fn add(&mut self, NamedBatch { batch, names }: NamedBatch, rows: &mut Rows) -> Vec<u32> {
        let name = |code: &Code, functions: &mut Functions| {
            let (symbol, module) = &names[&code.name];
            *self.functions.entry(code.name).or_insert_with(|| functions.number(symbol, module))
        };
        self.profile.add(batch, name, rows)
    }

    /// `lack` says why some frames have no names, and what to do.
    pub fn finish(mut self, lack: &str, sink: &mut Sink<'_>) -> Result<()> {
        let mut locations = self.profile.take_locations();
        locations.sort_unstable_by_key(|(_, location)| *location);
        for part in locations.chunks(64 * 1024) {
            part.iter()
                .for_each(|(code, location)| self.profile.write_location(*location, code.address, &[], &mut sink.rows));
            sink.flush()?;
        }
        self.profile.write_functions(&mut sink.rows);
        let total = self.profile.functions.samples() as f64;
        for (module, samples) in self.profile.functions.unnamed() {
            let share = 100.0 * samples as f64 / total;
            let message = format!("{module} has no names for {share:.1} % of the samples: {lack}");
            sink.diagnostics.report(Trouble::NoSymbols, samples, message);
        }
        Ok(())
    }
}
