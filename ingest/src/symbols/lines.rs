//! Source lines and inlined calls, from DWARF.

use std::sync::Arc;

use addr2line::gimli::{Dwarf, DwarfSections, EndianSlice, RunTimeEndian};
use foldhash::HashMap;
use object::Object;

use super::SourceFrame;
use super::blob::Blob;
use super::demangle::demangle;
use super::elf::Elf;

pub(super) struct DebugInfo {
    sections: DwarfSections<Option<Blob>>,
    endian: RunTimeEndian,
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
        DebugInfo { sections, endian }
    }

    /// A reader for one thread. It keeps what it parses, so near addresses should share one.
    pub fn reader(&self) -> Option<Lines<'_>> {
        let dwarf: Dwarf<_> =
            self.sections.borrow(|section| EndianSlice::new(section.as_deref().unwrap_or_default(), self.endian));
        Some(Lines { context: addr2line::Context::from_dwarf(dwarf).ok()?, names: HashMap::default() })
    }
}

pub(super) struct Lines<'a> {
    context: addr2line::Context<EndianSlice<'a, RunTimeEndian>>,
    names: HashMap<&'a [u8], Arc<str>>,
}

impl Lines<'_> {
    /// Innermost first.
    pub fn at(&mut self, address: u64) -> Vec<SourceFrame> {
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
