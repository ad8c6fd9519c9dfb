//! The start of a trace.dat, which is also what perf stores as its tracing data.

use super::Layouts;
use crate::bytes::{Bytes, Order};
use crate::chunks::text_of;

pub(crate) const MAGIC: &[u8] = b"\x17\x08\x44tracing";

#[derive(Default)]
pub(crate) struct Preamble {
    pub version: String,
    pub order: Order,
    pub page_size: u32,
    /// The width of a ring-buffer page's `commit` word: the kernel's `long`, not the recorder's.
    pub commit_size: usize,
    pub layouts: Layouts,
}

impl Preamble {
    /// Reads up to the page size, after which versions differ.
    pub fn begin(bytes: &[u8]) -> Option<(Preamble, Bytes<'_>)> {
        let mut bytes = Order::Little.read(bytes.strip_prefix(MAGIC)?);
        let version = bytes.text().into_owned();
        bytes.order = if bytes.u8()? == 0 { Order::Little } else { Order::Big };
        let (commit_size, page_size) = (bytes.u8()?.into(), bytes.u32()?);
        Some((Preamble { version, order: bytes.order, page_size, commit_size, layouts: Layouts::default() }, bytes))
    }

    /// The descriptions, in the order that perf and version 6 have them.
    pub fn read_descriptions(&mut self, bytes: &mut Bytes<'_>) -> Option<()> {
        self.read_page_header(bytes)?;
        self.read_system("ftrace", bytes)?;
        self.read_systems(bytes)
    }

    pub fn read_page_header(&mut self, bytes: &mut Bytes<'_>) -> Option<()> {
        (bytes.c_string() == b"header_page").then_some(())?;
        let description = text_of(bytes.counted(8)?.rest);
        let commit = description.lines().find(|line| line.contains(" commit;"));
        self.commit_size = commit.and_then(|line| super::layout::attribute(line, "size:")).unwrap_or(self.commit_size);
        (bytes.c_string() == b"header_event").then_some(())?;
        bytes.counted(8).map(drop)
    }

    pub fn read_system(&mut self, system: &str, bytes: &mut Bytes<'_>) -> Option<()> {
        (0..bytes.u32()?)
            .try_for_each(|_| bytes.counted(8).map(|description| self.layouts.add(system, description.rest)))
    }

    pub fn read_systems(&mut self, bytes: &mut Bytes<'_>) -> Option<()> {
        (0..bytes.u32()?).try_for_each(|_| self.read_system(&bytes.text(), bytes))
    }
}
