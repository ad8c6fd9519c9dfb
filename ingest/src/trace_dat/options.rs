//! The options of a trace.dat. Those that are not known are passed over, as the format intends.

use super::header::{Header, MAX_CPUS};
use crate::bytes::Bytes;

pub(super) mod option {
    pub const DONE: u16 = 0;
    pub const DATE: u16 = 1;
    pub const CPU_STATISTICS: u16 = 2;
    pub const BUFFER: u16 = 3;
    pub const CLOCKS: u16 = 4;
    pub const UNAME: u16 = 5;
    pub const OFFSET: u16 = 7;
    pub const CPU_COUNT: u16 = 8;
    pub const TIME_SHIFT: u16 = 12;
    pub const TSC_TO_NS: u16 = 14;
    pub const PAGE_HEADER: u16 = 16;
    pub const FTRACE_EVENTS: u16 = 17;
    pub const OTHER_EVENTS: u16 = 18;
    pub const KALLSYMS: u16 = 19;
    pub const PRINTK: u16 = 20;
    pub const COMMS: u16 = 21;
    pub const BUFFER_TEXT: u16 = 22;
}

impl Header {
    pub(super) fn read_option(&mut self, id: u16, mut content: Bytes<'_>) -> Option<()> {
        match id {
            option::DATE => self.timebase.date_ns = Some(c_integer(&content.text())?.checked_mul(1000)?),
            option::OFFSET => {
                self.timebase.offset_ns = self.timebase.offset_ns.checked_add(c_integer(&content.text())?)?
            }
            option::TSC_TO_NS => {
                self.timebase.tsc_scale = Some((content.u32()?, content.u32()?)).filter(|(factor, _)| *factor != 0)
            }
            option::TIME_SHIFT => self.timebase.read_host_sync(content)?,
            option::CLOCKS => {
                self.has_clock_list = true;
                self.timebase.set_clock(&content.text());
            }
            option::CPU_STATISTICS => {
                let text = content.text();
                let counts = text
                    .lines()
                    .filter_map(|line| line.split_once(": "))
                    .filter(|(key, _)| key.ends_with("overrun") || *key == "dropped events");
                self.lost_events = counts
                    .filter_map(|(_, count)| count.trim().parse().ok())
                    .fold(self.lost_events, u64::saturating_add);
            }
            option::UNAME => self.uname = content.text().into_owned(),
            // GPUVis's fork of trace-cmd uses this number for something longer.
            option::CPU_COUNT if content.rest.len() == 4 => {
                self.cpus = self.cpus.max(content.u32().filter(|&cpus| cpus <= MAX_CPUS)? as usize)
            }
            option::BUFFER | option::PAGE_HEADER..=option::BUFFER_TEXT => {
                self.pointers.push((id, content.rest.to_vec()))
            }
            _ => {}
        }
        Some(())
    }
}

fn c_integer(text: &str) -> Option<i64> {
    let text = text.trim();
    text.strip_prefix("0x")
        .map_or_else(|| text.parse().ok(), |hex| u64::from_str_radix(hex, 16).ok().map(|bits| bits as i64))
}
