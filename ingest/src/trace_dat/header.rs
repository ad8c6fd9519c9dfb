//! All of a trace.dat but its pages. Version 6 has the parts in a row; version 7 reaches them through options.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::container::{Compression, Container, MAX_SECTION_BYTES};
use super::options::option;
use super::timebase::Timebase;
use crate::bytes::Bytes;
use crate::chunks::text_of;
use crate::error::{Fault, Place, Result};
use crate::tracepoints::Preamble;

pub(super) const MAX_CPUS: u32 = 65_536;
const FLYRECORD: &[u8] = b"flyrecord\0";

/// The pages of one CPU in one buffer instance.
pub(super) struct CpuData {
    pub cpu: u32,
    pub offset: u64,
    pub length: u64,
    pub page_size: u32,
    pub is_compressed: bool,
}

#[derive(Default)]
pub(super) struct Header {
    pub preamble: Preamble,
    pub kallsyms: Option<Arc<str>>,
    pub comms: HashMap<i32, String>,
    pub cpus: usize,
    pub uname: String,
    pub lost_events: u64,
    pub timebase: Timebase,
    pub data: Vec<CpuData>,
    /// The options that point to other parts of the file, with their content.
    pub pointers: Vec<(u16, Vec<u8>)>,
    pub has_clock_list: bool,
}

fn not_whole(at: u64) -> Fault {
    Fault::damaged(Place::Byte(at), "the header is cut short or damaged")
}

impl Header {
    pub fn read(file: &mut Container) -> Result<Header> {
        let start = file.read(0, 4096)?;
        let (preamble, mut rest) = Preamble::begin(&start).ok_or_else(|| not_whole(0))?;
        file.order = preamble.order;
        let mut header = Header { preamble, ..Header::default() };
        match header.preamble.version.as_str() {
            "6" => header.read_version_6(file, (start.len() - rest.rest.len()) as u64)?,
            "7" => {
                file.compression = match rest.c_string() {
                    b"none" => Compression::None,
                    b"zstd" => Compression::Zstd,
                    b"zlib" => Compression::Zlib,
                    other => return Err(unsupported(format!("its compression is {}", text_of(other)))),
                };
                rest.c_string();
                header.read_version_7(file, rest.u64().ok_or_else(|| not_whole(0))?)?;
            }
            other => return Err(unsupported(format!("its version is {other}"))),
        }
        Ok(header)
    }

    fn read_version_6(&mut self, file: &Container, start: u64) -> Result<()> {
        // The header's length shows only as it is read.
        let mut length = 1 << 20;
        let flyrecord = loop {
            let bytes = file.read(start, length)?;
            let mut rest = file.order.read(&bytes);
            *self = Header { preamble: std::mem::take(&mut self.preamble), ..Header::default() };
            match self.read_parts_in_a_row(&mut rest) {
                Some(()) => break start + (bytes.len() - rest.rest.len()) as u64,
                None if (bytes.len() as u64) < length || length == MAX_SECTION_BYTES as u64 => {
                    return Err(not_whole(start));
                }
                None => length = (length * 4).min(MAX_SECTION_BYTES as u64),
            }
        };
        let instances = std::mem::take(&mut self.pointers).into_iter().filter(|(id, _)| *id == option::BUFFER);
        let offsets = instances.filter_map(|(_, content)| file.order.read(&content).u64());
        for offset in [flyrecord].into_iter().chain(offsets) {
            let bytes = file.read(offset, self.cpus as u64 * 16 + 4096)?;
            if bytes.starts_with(b"latency") {
                return Err(latency_trace());
            }
            self.read_flyrecord(file.order.read(&bytes)).ok_or_else(|| not_whole(offset))?;
        }
        Ok(())
    }

    fn read_parts_in_a_row(&mut self, bytes: &mut Bytes<'_>) -> Option<()> {
        self.preamble.read_descriptions(bytes)?;
        [option::KALLSYMS, option::PRINTK, option::COMMS]
            .into_iter()
            .try_for_each(|part| self.read_part(part, bytes))?;
        self.cpus = bytes.u32().filter(|&cpus| cpus <= MAX_CPUS)? as usize;
        if { *bytes }.take(10)?.rest.starts_with(b"options") {
            bytes.take(10)?;
            while let Some(id) = Some(bytes.u16()?).filter(|&id| id != option::DONE) {
                self.read_option(id, bytes.counted(4)?)?;
            }
        }
        Some(())
    }

    fn read_flyrecord(&mut self, mut bytes: Bytes<'_>) -> Option<()> {
        (bytes.take(10)?.rest == FLYRECORD).then_some(())?;
        for cpu in 0..self.cpus as u32 {
            let (offset, length) = (bytes.u64()?, bytes.u64()?);
            self.data.push(CpuData { cpu, offset, length, page_size: self.preamble.page_size, is_compressed: false });
        }
        if let Some(mut clocks) = bytes.counted(8).filter(|_| self.has_clock_list) {
            self.timebase.set_clock(&clocks.text());
        }
        Some(())
    }

    fn read_version_7(&mut self, file: &Container, mut next: u64) -> Result<()> {
        let mut visited = HashSet::default();
        while next != 0 && visited.insert(next) {
            let at = std::mem::take(&mut next);
            let section = file.section(at)?.ok_or_else(|| index_is_missing(file))?;
            let mut bytes = file.order.read(&section);
            while let Some((id, mut content)) = bytes.u16().and_then(|id| Some((id, bytes.counted(4)?))) {
                if id == option::DONE {
                    next = content.u64().unwrap_or(0);
                    break;
                }
                self.read_option(id, content).ok_or_else(|| not_whole(at))?;
            }
        }
        for (id, content) in std::mem::take(&mut self.pointers) {
            let mut content = file.order.read(&content);
            let offset = content.u64().ok_or_else(|| not_whole(0))?;
            let outcome = match id {
                option::BUFFER_TEXT => return Err(latency_trace()),
                option::BUFFER => {
                    file.section_header(offset)?.and_then(|(is_compressed, _)| self.read_buffer(content, is_compressed))
                }
                _ => file.section(offset)?.and_then(|section| self.read_part(id, &mut file.order.read(&section))),
            };
            outcome.ok_or_else(|| not_whole(offset))?;
        }
        if self.preamble.layouts.is_empty() { Err(index_is_missing(file)) } else { Ok(()) }
    }

    fn read_buffer(&mut self, mut bytes: Bytes<'_>, is_compressed: bool) -> Option<()> {
        let (_instance, clock) = (bytes.c_string(), bytes.text());
        let (page_size, cpus) = (bytes.u32()?, bytes.u32()?);
        if cpus > 0 {
            self.timebase.set_clock(&clock);
        }
        for _ in 0..cpus {
            let (cpu, offset, length) = (bytes.u32()?, bytes.u64()?, bytes.u64()?);
            self.data.push(CpuData { cpu, offset, length, page_size, is_compressed });
        }
        Some(())
    }

    fn read_part(&mut self, part: u16, bytes: &mut Bytes<'_>) -> Option<()> {
        match part {
            option::PAGE_HEADER => self.preamble.read_page_header(bytes)?,
            option::FTRACE_EVENTS => self.preamble.read_system("ftrace", bytes)?,
            option::OTHER_EVENTS => self.preamble.read_systems(bytes)?,
            option::KALLSYMS => {
                self.kallsyms =
                    Some(bytes.counted(4)?.rest).filter(|text| !text.is_empty()).map(|text| text_of(text).into())
            }
            option::PRINTK => self.preamble.layouts.add_strings(&text_of(bytes.counted(4)?.rest)),
            option::COMMS => {
                let text = text_of(bytes.counted(8)?.rest);
                let comms = text.lines().filter_map(|line| line.split_once(' ')).filter(|(_, comm)| *comm != "<...>");
                self.comms = comms.filter_map(|(tid, comm)| Some((tid.parse().ok()?, comm.to_owned()))).collect();
            }
            _ => {}
        }
        Some(())
    }
}

fn unsupported(cause: String) -> Fault {
    Fault::Unreadable { place: Place::Byte(0), cause, remedy: "convert it with `trace-cmd convert --file-version 6`" }
}

fn latency_trace() -> Fault {
    let cause = "this is a latency tracer's text, not events".to_owned();
    Fault::Unreadable { place: Place::Byte(0), cause, remedy: "record with `trace-cmd record -e`, and no -p" }
}

fn index_is_missing(file: &Container) -> Fault {
    Fault::damaged(
        Place::Byte(file.length),
        "the file is cut short, and version 7 keeps the index to its events at the end",
    )
}
