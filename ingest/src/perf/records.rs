//! The framing of records, and those that tell what processes did.

use super::attr::{Attr, flag, has};
use crate::bytes::Bytes;
use crate::symbols::FileId;

pub(super) mod kind {
    pub const MMAP: u32 = 1;
    pub const LOST: u32 = 2;
    pub const COMM: u32 = 3;
    pub const EXIT: u32 = 4;
    pub const THROTTLE: u32 = 5;
    pub const FORK: u32 = 7;
    pub const SAMPLE: u32 = 9;
    pub const MMAP2: u32 = 10;
    pub const LOST_SAMPLES: u32 = 13;
    pub const SWITCH: u32 = 14;
    pub const SWITCH_CPU_WIDE: u32 = 15;
    pub const ATTR: u32 = 64;
    pub const TRACING_DATA: u32 = 66;
    pub const BUILD_ID: u32 = 67;
    pub const AUXTRACE: u32 = 71;
    pub const EVENT_UPDATE: u32 = 78;
    pub const TIME_CONV: u32 = 79;
    pub const FEATURE: u32 = 80;
    pub const COMPRESSED: u32 = 81;
    pub const COMPRESSED2: u32 = 83;
    pub const SIMPLEPERF: u32 = 32768;
    pub const SIMPLEPERF_KALLSYMS: u32 = SIMPLEPERF + 1;
    pub const SIMPLEPERF_SPLIT: u32 = SIMPLEPERF + 4;
    pub const SIMPLEPERF_SPLIT_END: u32 = SIMPLEPERF + 5;
    pub const SIMPLEPERF_EVENT_IDS: u32 = SIMPLEPERF + 6;
    pub const SIMPLEPERF_TRACING_DATA: u32 = SIMPLEPERF + 9;
}

/// On a COMM it means exec; on a FORK, that perf made it up; on a switch, out; on an MMAP, data.
pub(super) const MISC_VARIANT: u16 = 1 << 13;
pub(super) const MISC_PREEMPTED: u16 = 1 << 14;
const MISC_BUILD_ID: u16 = 1 << 14;
pub(super) const HEADER_BYTES: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Header {
    pub kind: u32,
    pub misc: u16,
    /// With the header.
    pub size: usize,
}

impl Header {
    #[inline]
    pub fn parse(mut bytes: Bytes<'_>) -> Option<Header> {
        let (kind, misc, size) = (bytes.u32()?, bytes.u16()?, bytes.u16()?);
        // simpleperf's own records keep the upper half of their size in `misc`.
        let upper = if kind > kind::SIMPLEPERF { usize::from(misc) << 16 } else { 0 };
        Some(Header { kind, misc, size: upper | usize::from(size) })
    }

    /// Leaves room for kinds that do not exist yet.
    #[inline]
    pub fn is_plausible(&self) -> bool {
        self.size >= HEADER_BYTES && matches!(self.kind, 1..128 | kind::SIMPLEPERF..32_832)
    }

    /// The length of the tracing data that follows this record in a pipe, outside its size.
    #[inline]
    pub fn payload(&self, mut body: Bytes<'_>) -> u32 {
        if self.kind == kind::TRACING_DATA { body.u32().unwrap_or(0) } else { 0 }
    }

    pub fn is_in_kernel(&self) -> bool {
        self.misc & 7 == 1
    }
}

/// The thread, time and CPU at the end of a record that is not a sample.
#[derive(Clone, Copy, Default)]
pub(super) struct Trailer {
    pub pid: i32,
    pub tid: i32,
    pub ts: Option<i64>,
    pub cpu: Option<u32>,
}

impl Trailer {
    pub fn parse(body: Bytes<'_>, attr: &Attr) -> Option<Trailer> {
        let mut trailer = Trailer::default();
        if attr.flag(flag::SAMPLE_ID_ALL) {
            let size = attr.bytes_of(has::TID | has::TIME | has::ID | has::STREAM_ID | has::CPU | has::IDENTIFIER);
            let mut bytes = body.at((body.rest.len() as u64).checked_sub(size)?)?;
            if attr.has(has::TID) {
                (trailer.pid, trailer.tid) = (bytes.i32()?, bytes.i32()?);
            }
            trailer.ts = if attr.has(has::TIME) { Some(bytes.u64()? as i64) } else { None };
            trailer.cpu =
                if attr.has(has::CPU) { bytes.at(attr.bytes_of(has::ID | has::STREAM_ID))?.u32() } else { None };
        }
        Some(trailer)
    }
}

pub(super) struct Mmap {
    pub pid: i32,
    pub in_kernel: bool,
    pub start: u64,
    pub length: u64,
    pub file_offset: u64,
    pub file: FileId,
}

pub(super) enum Sideband {
    Mmap(Box<Mmap>),
    Comm {
        pid: i32,
        tid: i32,
        name: String,
        is_exec: bool,
    },
    /// Parent and child, each as process and thread.
    Fork {
        parent: (i32, i32),
        child: (i32, i32),
        is_real: bool,
    },
}

impl Sideband {
    pub fn parse(header: Header, mut body: Bytes<'_>) -> Option<Sideband> {
        let is_variant = header.misc & MISC_VARIANT != 0;
        let (pid, second) = (body.i32()?, body.i32()?);
        Some(match header.kind {
            kind::COMM => Sideband::Comm { pid, tid: second, name: body.text().into_owned(), is_exec: is_variant },
            kind::FORK => {
                let (tid, parent_tid) = (body.i32()?, body.i32()?);
                Sideband::Fork { parent: (second, parent_tid), child: (pid, tid), is_real: !is_variant }
            }
            _ => {
                let (start, length, file_offset) = (body.u64()?, body.u64()?, body.u64()?);
                let mut file = FileId::default();
                if header.kind == kind::MMAP2 {
                    let identity = body.take(32)?;
                    match header.misc & MISC_BUILD_ID {
                        0 => file.inode = identity.at(8)?.u64().filter(|&inode| inode != 0),
                        _ => {
                            file.build_id = identity.rest.get(4..4 + usize::from(identity.rest[0])).map(<[u8]>::to_vec)
                        }
                    }
                }
                file.path = body.text().into_owned();
                Sideband::Mmap(Box::new(Mmap {
                    pid,
                    in_kernel: header.is_in_kernel(),
                    start,
                    length,
                    file_offset,
                    file,
                }))
            }
        })
    }
}
