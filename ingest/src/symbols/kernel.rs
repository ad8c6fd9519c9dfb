//! The kernel's symbols, from a copy of kallsyms.

use std::sync::{Arc, OnceLock};

use memchr::{memchr, memchr2};
use xxhash_rust::xxh3::xxh3_128;

use super::loaded::Loaded;
use super::table::{Binding, SymbolTable};
use super::{Finder, this_machine};
use crate::chunks::whole_lines;

#[derive(Default)]
pub(super) struct Kernel {
    pub build_id: Option<Vec<u8>>,
    /// A copy in the recording itself.
    pub recorded_kallsyms: Option<String>,
    /// A symbol and its address in the recorded boot. Each boot loads the kernel somewhere else.
    pub landmark: OnceLock<(String, u64)>,
    pub table: OnceLock<Option<Arc<SymbolTable>>>,
}

struct Line<'a> {
    address: u64,
    kind: u8,
    name: &'a str,
    is_in_module: bool,
}

fn lines(kallsyms: &str) -> impl Iterator<Item = Line<'_>> {
    whole_lines(kallsyms).filter_map(|line| {
        let (address, rest) = line.split_at(memchr(b' ', line.as_bytes())?);
        let names = rest.get(3..)?;
        let (name, module) = names.split_at(memchr2(b'\t', b' ', names.as_bytes()).unwrap_or(names.len()));
        Some(Line {
            address: u64::from_str_radix(address, 16).ok()?,
            kind: rest.as_bytes()[1],
            name,
            is_in_module: module.len() > 1,
        })
    })
}

/// The kernel shows only zeros to a user without the right to see them.
pub(super) fn has_addresses(kallsyms: &str) -> bool {
    lines(kallsyms).any(|line| line.address != 0)
}

pub(crate) fn kernel_address(kallsyms: &str, symbol: &str) -> Option<u64> {
    lines(kallsyms).find(|line| line.name == symbol).map(|line| line.address)
}

impl Kernel {
    pub fn symbols(&self, finder: &Finder<'_>) -> Option<&SymbolTable> {
        self.table.get_or_init(|| self.load(finder)).as_deref()
    }

    pub fn needs_this_machine(&self, finder: &Finder<'_>) -> bool {
        finder.given_kallsyms.is_none() && self.is_running(finder)
    }

    fn is_running(&self, finder: &Finder<'_>) -> bool {
        this_machine::runs_kernel(&finder.machine, self.build_id.as_deref())
    }

    fn load(&self, finder: &Finder<'_>) -> Option<Arc<SymbolTable>> {
        /// The hash of a kallsyms, or none for this machine's; the landmark; and whether symbols may move.
        type Key = (Option<u128>, Option<(String, u64)>, bool);
        static TABLES: Loaded<Key, Option<Arc<SymbolTable>>, 4> = Loaded::new();
        let table = |text: &str, hash, may_move| {
            let key = (hash, self.landmark.get().cloned(), may_move);
            TABLES.get(key, || self.table_from(text, may_move).map(Arc::new))
        };
        let of_this_build = |text: &str| table(text, Some(xxh3_128(text.as_bytes())), true);
        let of_this_boot = |text: &str| table(text, Some(xxh3_128(text.as_bytes())), false);
        let cached = || {
            let paths = finder.under_build_id(self.build_id.as_deref()?, &["/kallsyms"]);
            paths
                .iter()
                .filter(|path| path.is_file())
                .find_map(|path| of_this_build(&std::fs::read_to_string(path).ok()?))
        };
        let running = || {
            self.is_running(finder).then_some(())?;
            table(this_machine::kallsyms()?, None, false)
        };
        let mut vouched_for = finder.given_kallsyms.iter().chain(&self.recorded_kallsyms);
        let traced = || finder.traced_kallsyms.iter().find_map(|text| of_this_boot(text));
        vouched_for.find_map(|text| of_this_build(text)).or_else(traced).or_else(running).or_else(cached)
    }

    /// Symbols from another boot of the same build can be moved into place, except those of modules.
    fn table_from(&self, kallsyms: &str, may_move: bool) -> Option<SymbolTable> {
        let landmark = self.landmark.get().filter(|(_, address)| *address != 0);
        let shift = landmark.and_then(|(name, address)| Some(address.wrapping_sub(kernel_address(kallsyms, name)?)));
        if shift != Some(0) && !may_move {
            return None;
        }
        let (mut table, shift) = (SymbolTable::default(), shift.unwrap_or(0));
        let is_usable =
            |line: &Line<'_>| line.address != 0 && (shift == 0 || !line.is_in_module) && !line.name.starts_with('$');
        let mut code = lines(kallsyms).filter(|line| b"TtWw".contains(&line.kind) && is_usable(line)).peekable();
        while let Some(line) = code.next() {
            // Of several names for one address, perf shows the last.
            if code.peek().is_none_or(|next| next.address != line.address) {
                table.add(line.address.wrapping_add(shift), 0, Binding::Global, line.name.as_bytes());
            }
        }
        (!table.is_empty()).then(|| table.sorted())
    }
}
