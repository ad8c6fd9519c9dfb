//! Source lines and inlined calls, from DWARF.

use std::sync::{Arc, Mutex, MutexGuard};

use addr2line::gimli::{Dwarf, DwarfSections, EndianSlice, RunTimeEndian};
use foldhash::HashMap;
use object::Object;
use self_cell::self_cell;

use super::SourceFrame;
use super::blob::Blob;
use super::demangle::demangle;
use super::elf::Elf;

type Sections = DwarfSections<Option<Blob>>;

pub(super) struct DebugInfo {
    sections: Arc<Sections>,
    endian: RunTimeEndian,
    /// Readers that are not in use. To begin one takes milliseconds; but those of a large file would fill the memory.
    idle: Option<Mutex<Vec<Parsed>>>,
}

self_cell!(
    struct Parsed {
        owner: Arc<Sections>,
        #[not_covariant]
        dependent: Lines,
    }
);

/// For one thread. It keeps what it parses, so near addresses should share one.
pub(super) struct Reader<'a> {
    info: &'a DebugInfo,
    parsed: Option<Parsed>,
}

impl Reader<'_> {
    /// Innermost first.
    pub fn at(&mut self, address: u64) -> Vec<SourceFrame> {
        self.parsed.as_mut().map_or_default(|parsed| parsed.with_dependent_mut(|_, lines| lines.at(address)))
    }
}

impl Drop for Reader<'_> {
    fn drop(&mut self) {
        if let Some(mut idle) = self.info.idle() {
            idle.extend(self.parsed.take());
        }
    }
}

impl DebugInfo {
    pub fn load(elf: &Elf) -> DebugInfo {
        // Where variables live is a large part of the whole, and of no use here.
        let is_needed =
            |name: &str| !name.starts_with(".debug_loc") && !name.starts_with(".debug_mac") && name != ".debug_types";
        let section = |name: &str| is_needed(name).then(|| elf.section(name)).flatten().map(|(content, _)| content);
        let Ok(sections) = DwarfSections::load(|id| Ok::<_, std::convert::Infallible>(section(id.name())));
        let endian = if elf.file().is_some_and(|file| file.is_little_endian()) {
            RunTimeEndian::Little
        } else {
            RunTimeEndian::Big
        };
        DebugInfo { sections: Arc::new(sections), endian, idle: elf.is_small().then(Mutex::default) }
    }

    fn idle(&self) -> Option<MutexGuard<'_, Vec<Parsed>>> {
        self.idle.as_ref()?.lock().ok()
    }

    /// Begins a reader for later, if it can be kept.
    pub fn prepare(&self) {
        if self.idle.is_some() {
            self.reader();
        }
    }

    pub fn reader(&self) -> Reader<'_> {
        let parse = || {
            Parsed::try_new(self.sections.clone(), |sections| {
                let dwarf: Dwarf<_> =
                    sections.borrow(|section| EndianSlice::new(section.as_deref().unwrap_or_default(), self.endian));
                addr2line::Context::from_dwarf(dwarf).map(|context| Lines { context, names: HashMap::default() })
            })
        };
        let reused = self.idle().and_then(|mut idle| idle.pop());
        Reader { info: self, parsed: reused.or_else(|| parse().ok()) }
    }
}

struct Lines<'a> {
    context: addr2line::Context<EndianSlice<'a, RunTimeEndian>>,
    names: HashMap<&'a [u8], Arc<str>>,
}

impl Lines<'_> {
    fn at(&mut self, address: u64) -> Vec<SourceFrame> {
        let mut found = Vec::new();
        let Ok(mut frames) = self.context.find_frames(address).skip_all_loads() else { return found };
        while let Ok(Some(frame)) = frames.next() {
            let name = frame.function.map_or(&[][..], |function| function.name.slice());
            let (file, line) = frame.location.map_or((None, None), |location| (location.file, location.line));
            found.push(SourceFrame {
                function: self.names.entry(name).or_insert_with(|| demangle(name).into()).clone(),
                file: file.map(str::to_owned),
                line: line.map(i64::from),
            });
        }
        found
    }
}
