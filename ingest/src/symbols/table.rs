//! Finds the symbol that holds an address. Names stay where they are until one is asked for.

use std::cmp::Reverse;

use super::blob::Blob;
use crate::bytes::Order;

const PAGE: u64 = 4096;
/// How many symbols back one that encloses others is looked for.
const MAX_NESTED: usize = 8;

/// In the order in which perf prefers them among aliases.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Binding {
    Global,
    Local,
    Weak,
}

#[derive(Clone, Copy)]
struct Entry {
    start: u64,
    /// With none, it reaches to the next symbol.
    size: u32,
    name: u32,
    text: u8,
    binding: Binding,
}

#[derive(Default)]
pub(super) struct SymbolTable {
    entries: Vec<Entry>,
    /// String tables. Text 0 is `own_names`.
    texts: Vec<Blob>,
    own_names: Vec<u8>,
}

impl SymbolTable {
    /// Later calls of `add_at` refer to this table of NUL-terminated names.
    pub fn begin_strings(&mut self, strings: Blob) {
        self.texts.push(strings);
    }

    pub fn add_at(&mut self, start: u64, size: u64, binding: Binding, name: u32) {
        self.entries.push(Entry {
            start,
            size: size.try_into().unwrap_or(u32::MAX),
            name,
            text: self.texts.len() as u8,
            binding,
        });
    }

    pub fn add(&mut self, start: u64, size: u64, binding: Binding, name: &[u8]) {
        if let Ok(at) = self.own_names.len().try_into() {
            self.entries.push(Entry { start, size: size.try_into().unwrap_or(u32::MAX), name: at, text: 0, binding });
            self.own_names.extend(name);
            self.own_names.push(0);
        }
    }

    pub fn sorted(mut self) -> SymbolTable {
        self.entries.sort_by_key(|entry| entry.start);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn find(&self, address: u64) -> Option<usize> {
        let after = self.entries.partition_point(|entry| entry.start <= address);
        let (mut end, mut label) = (after, None);
        for _ in 0..MAX_NESTED {
            let Some(start) = self.entries[..end].last().map(|entry| entry.start) else { break };
            let first =
                self.entries[..end].iter().rposition(|entry| entry.start != start).map_or(0, |before| before + 1);
            let best = self.best_alias(first..end)?;
            match self.entries[best].size {
                // A symbol with no size runs to the next, unless it is only a label inside a function.
                0 if end == after && (after < self.entries.len() || address - start < PAGE) => label = Some(best),
                size if address - start < size.into() => return Some(best),
                size => label = label.filter(|&label: &usize| self.entries[label].start - start >= size.into()),
            }
            end = first;
        }
        label
    }

    /// perf's choice, so that both give the same name.
    fn best_alias(&self, aliases: std::ops::Range<usize>) -> Option<usize> {
        if aliases.len() == 1 {
            return Some(aliases.start);
        }
        aliases.min_by_key(|&index| {
            let (entry, name) = (&self.entries[index], self.name(index));
            (entry.size == 0, entry.binding, name.iter().take_while(|&&byte| byte == b'_').count(), Reverse(name.len()))
        })
    }

    pub fn name(&self, index: usize) -> &[u8] {
        let entry = &self.entries[index];
        let text: &[u8] = usize::from(entry.text).checked_sub(1).map_or(&self.own_names, |text| &self.texts[text]);
        Order::Little.read(text.get(entry.name as usize..).unwrap_or_default()).c_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_gaps_aliases_and_nesting() {
        let mut table = SymbolTable::default();
        table.add(100, 50, Binding::Weak, b"write");
        table.add(100, 50, Binding::Global, b"__write");
        table.add(110, 5, Binding::Local, b"inner");
        table.add(120, 0, Binding::Local, b"inside");
        table.add(200, 0, Binding::Local, b"label");
        table.add(300, 10, Binding::Local, b"last");
        let table = table.sorted();
        let name = |address| table.find(address).map(|index| String::from_utf8_lossy(table.name(index)).into_owned());
        let expected = [None, Some("__write"), Some("inner"), Some("__write"), None, Some("label"), None];
        assert_eq!([99, 100, 112, 149, 150, 299, 310].map(name), expected.map(|name| name.map(String::from)));
    }
}
