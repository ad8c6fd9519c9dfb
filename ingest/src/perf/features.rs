//! The feature sections: facts about the recording as a whole.

use foldhash::HashMap;

use crate::bytes::Bytes;
use crate::tracepoints::{Layouts, Preamble};

pub(super) const TRACING_DATA: u64 = 1;
const BUILD_ID: u64 = 2;
const HOSTNAME: u64 = 3;
const OS_RELEASE: u64 = 4;
const ARCH: u64 = 6;
const CPU_COUNT: u64 = 7;
const CPU_DESCRIPTION: u64 = 8;
const EVENT_DESCRIPTIONS: u64 = 12;
pub(super) const DIRECTORY_FORMAT: u64 = 24;
const CLOCK_DATA: u64 = 29;

#[derive(Default)]
pub(super) struct Features {
    pub host: Option<String>,
    pub release: Option<String>,
    pub arch: Option<String>,
    pub cpu: Option<String>,
    pub cpus: Option<u32>,
    /// By the event's position.
    pub event_names: HashMap<usize, String>,
    /// By path.
    pub build_ids: HashMap<String, Vec<u8>>,
    pub tracepoints: Layouts,
    /// simpleperf stores a copy.
    pub kallsyms: Option<String>,
    /// Shift, factor and zero: perf's own clock is `zero + (ticks * factor >> shift)`.
    pub tsc_scale: Option<[u64; 3]>,
    /// One instant in UTC and on the recording's clock.
    pub wall_clock: Option<(i64, i64)>,
}

impl Features {
    /// None if the section is damaged.
    pub fn read(&mut self, feature: u64, mut bytes: Bytes<'_>) -> Option<()> {
        let string = |bytes: &mut Bytes<'_>| Some(bytes.counted(4)?.text().into_owned());
        match feature {
            TRACING_DATA => {
                let (mut preamble, mut rest) = Preamble::begin(bytes.rest)?;
                preamble.read_descriptions(&mut rest)?;
                self.tracepoints = preamble.layouts;
            }
            BUILD_ID => {
                while !bytes.rest.is_empty() {
                    let (_, misc, size) = (bytes.u32()?, bytes.u16()?, bytes.u16()?);
                    self.read_build_id(misc, bytes.take(u64::from(size).checked_sub(8)?)?)?;
                }
            }
            HOSTNAME => self.host = Some(string(&mut bytes)?).filter(|host| !host.is_empty()),
            OS_RELEASE => self.release = Some(string(&mut bytes)?),
            ARCH => self.arch = Some(string(&mut bytes)?),
            CPU_COUNT => self.cpus = Some(bytes.at(4)?.u32()?),
            CPU_DESCRIPTION if !bytes.rest.is_empty() => self.cpu = Some(string(&mut bytes)?),
            EVENT_DESCRIPTIONS => {
                let (count, attr_size) = (bytes.u32()?, bytes.u32()?);
                for index in 0..count as usize {
                    bytes.take(attr_size.into())?;
                    let ids = bytes.u32()?;
                    self.event_names.insert(index, string(&mut bytes)?);
                    bytes.take_items(ids.into(), 8)?;
                }
            }
            CLOCK_DATA => self.wall_clock = Some((bytes.at(8)?.u64()? as i64, bytes.at(16)?.u64()? as i64)),
            _ => {}
        }
        Some(())
    }

    pub fn read_build_id(&mut self, misc: u16, mut body: Bytes<'_>) -> Option<()> {
        const HAS_SIZE: u16 = 1 << 15;
        body.i32()?;
        let field = body.take(24)?.rest;
        let id = field.get(..if misc & HAS_SIZE == 0 { 20 } else { field[20].into() })?;
        if id.iter().any(|&byte| byte != 0) {
            self.build_ids.insert(body.text().into_owned(), id.to_vec());
        }
        Some(())
    }
}
