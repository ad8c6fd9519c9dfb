//! Gives places their functions and source lines, and says why some have none.

use foldhash::HashMap;
use rayon::prelude::*;
use tracelake_schema::Rows;

use crate::diagnostics::Trouble;
use crate::error::Result;
use crate::profile::{Functions, Profile, SampleBatch, UNKNOWN};
use crate::sink::Sink;
use crate::symbols::{Finder, Modules, Place};

/// Bounds the source lines in memory.
const PLACES_AT_ONCE: usize = 16 * 1024;

#[derive(Default)]
pub(super) struct Naming {
    profile: Profile<Place>,
    /// By module and symbol, so that each name is demangled once.
    functions: HashMap<(u32, Option<usize>), usize>,
}

impl Naming {
    /// Returns each sample's stack.
    pub fn add(
        &mut self,
        batch: SampleBatch<Place>,
        modules: &Modules,
        finder: &Finder<'_>,
        rows: &mut Rows,
    ) -> Vec<u32> {
        let name = |place: &Place, functions: &mut Functions| {
            let module = modules.get(place.module);
            let symbol = module.symbol(place.address, finder);
            *self.functions.entry((place.module, symbol)).or_insert_with(|| match symbol {
                Some(symbol) => functions.number(&module.symbol_name(symbol, finder), &module.name),
                None => functions.number(UNKNOWN, &module.name),
            })
        };
        self.profile.add(batch, name, rows)
    }

    pub fn finish(mut self, modules: &Modules, finder: &Finder<'_>, sink: &mut Sink<'_>) -> Result<()> {
        let mut places = self.profile.take_locations();
        places.par_sort_unstable();
        let parts: Vec<_> =
            places.chunk_by(|a, b| a.0.module == b.0.module).flat_map(|module| module.chunks(PLACES_AT_ONCE)).collect();
        for parts in parts.chunks(2 * rayon::current_num_threads()) {
            let rows_of = |part: &&[(Place, i64)]| {
                let mut rows = Rows::default();
                let mut lines = modules.get(part[0].0.module).lines(finder);
                for &(place, location) in *part {
                    self.profile.write_location(location, place.address, &lines(place.address), &mut rows);
                }
                rows
            };
            parts
                .par_iter()
                .map(rows_of)
                .collect::<Vec<_>>()
                .iter_mut()
                .try_for_each(|rows| sink.writer.write(rows))?;
        }
        self.profile.functions.write(sink)?;

        let total = self.profile.functions.samples();
        let mut unnamed_in: Vec<u32> =
            self.functions.keys().filter(|(_, symbol)| symbol.is_none()).map(|(module, _)| *module).collect();
        unnamed_in.sort_unstable();
        for (name, samples) in self.profile.functions.unnamed() {
            let mut candidates = unnamed_in.iter().map(|&module| modules.get(module));
            if let Some(lack) = candidates.find(|module| module.name == name).map(|module| module.lack(finder)) {
                let share = 100.0 * samples as f64 / total as f64;
                sink.diagnostics.report(
                    Trouble::NoSymbols,
                    samples,
                    format!("{name} has no names for {share:.1} % of the samples: {lack}"),
                );
            }
        }
        Ok(())
    }
}
