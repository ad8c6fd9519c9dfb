//! Follows block I/O from the thread that asks for it to its completion.
//!
//! The kernel gives requests no id, so they pair by device and sector, first in, first out.

use std::collections::VecDeque;
use std::fmt::{self, Write};

use foldhash::HashMap;
use tracelake_schema::Rows;
use tracelake_schema::tables::IoRequest;

use super::signal::Context;
use crate::recent::Recent;

const SECTOR_BYTES: i64 = 512;
/// Stands for the sector of a flush, which is issued at one sector and completed at another.
const FLUSH: i64 = -1;
/// Bios on stacked devices are never issued there, so what waits must be bounded.
const MAX_WAITING: usize = 128 * 1024;
const MAX_WAITING_AT_SECTOR: usize = 256;

/// A `dev_t` as the kernel has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Device(pub u32);

impl Device {
    const MINOR_BITS: u32 = 20;

    pub fn parse(text: &str) -> Option<Device> {
        let (major, minor) = text.split_once(',')?;
        Some(Device(major.parse::<u32>().ok()? << Self::MINOR_BITS | minor.parse::<u32>().ok()?))
    }
}

impl fmt::Display for Device {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{},{}", self.0 >> Self::MINOR_BITS, self.0 & ((1 << Self::MINOR_BITS) - 1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stage {
    Queue,
    Merge,
    BioRemap,
    Insert,
    RequestMerge,
    RequestRemap,
    Issue,
    Requeue,
    Complete,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Op {
    Read,
    Write,
    Flush,
    Discard,
    Other,
}

type Key = (Device, i64);

#[derive(Debug)]
pub(crate) struct BlockEvent {
    stage: Stage,
    op: Op,
    /// The device's cache is to be flushed first.
    flushes_first: bool,
    device: Device,
    sector: i64,
    sectors: u32,
    /// For a remap, the place on the upper device.
    from: Option<Box<Key>>,
}

impl BlockEvent {
    pub(super) fn new(
        stage: Stage,
        device: Device,
        rwbs: &str,
        sector: i64,
        sectors: u32,
        from: Option<Box<Key>>,
    ) -> BlockEvent {
        let (flushes_first, letter) = match rwbs.as_bytes() {
            [b'F', letter @ (b'R' | b'W' | b'D' | b'F' | b'N'), ..] => (true, Some(letter)),
            letters => (false, letters.first()),
        };
        let op = match letter {
            Some(b'R') => Op::Read,
            Some(b'W') => Op::Write,
            Some(b'F') => Op::Flush,
            Some(b'D') => Op::Discard,
            _ => Op::Other,
        };
        BlockEvent { stage, op, flushes_first, device, sector, sectors, from }
    }

    /// Before Linux 4.8, and as a bio, a flush is an empty write that asks for one first.
    fn is_flush(&self) -> bool {
        self.op == Op::Flush || self.flushes_first && self.sectors == 0
    }

    fn key(&self) -> Key {
        (self.device, if self.is_flush() { FLUSH } else { self.sector })
    }
}

/// I/O that has been asked for, and not yet issued.
#[derive(Clone, Copy)]
struct Asked {
    by: Context,
    sectors: u32,
    inserted: bool,
}

struct Issued {
    ts: i64,
    by: Context,
    /// False if only the issue was recorded, so that `by` is the issuer.
    was_asked: bool,
    forwarded: bool,
}

pub(super) struct Block {
    asked: Recent<Key, VecDeque<Asked>>,
    issued: HashMap<Key, VecDeque<Issued>>,
    /// For each thread that is passing a bio down a stack of devices, who asked for it at the top.
    remapping: HashMap<i32, Context>,
    device_name: String,
    pub unpaired: u64,
}

impl Default for Block {
    fn default() -> Block {
        Block {
            asked: Recent::new(MAX_WAITING),
            issued: HashMap::default(),
            remapping: HashMap::default(),
            device_name: String::new(),
            unpaired: 0,
        }
    }
}

impl Block {
    pub fn feed(&mut self, context: &Context, event: BlockEvent, rows: &mut Rows) {
        let key = event.key();
        let asked = |by: Context, inserted| Asked { by, sectors: event.sectors, inserted };
        match event.stage {
            Stage::Queue => {
                let by = self.remapping.remove(&context.tid).unwrap_or(*context);
                self.ask(key, asked(by, false));
            }
            Stage::BioRemap => {
                let upper = event.from.and_then(|from| self.asked.get(&from)?.back().copied());
                self.remapping.extend(upper.map(|upper| (context.tid, upper.by)));
            }
            Stage::RequestRemap => {
                if let Some(upper) = event.from.and_then(|from| self.issued.get_mut(&from)?.back_mut()) {
                    upper.forwarded = true;
                    let by = upper.by;
                    self.ask(key, asked(by, false));
                }
            }
            Stage::Insert => {
                match self.asked.get_mut(&key).and_then(|waiting| waiting.iter_mut().find(|bio| !bio.inserted)) {
                    Some(bio) => bio.inserted = true,
                    None => self.ask(key, asked(*context, true)),
                }
            }
            // An issue takes up all the bios in its range, which covers merges of every kind.
            Stage::Merge | Stage::RequestMerge => {}
            Stage::Issue => {
                let by = self.take_bios(key, event.sectors);
                let issued =
                    Issued { ts: context.ts, by: by.unwrap_or(*context), was_asked: by.is_some(), forwarded: false };
                self.issued.entry(key).or_default().push_back(issued);
            }
            Stage::Requeue => {
                if let Some(issued) = self.take_issued(key, VecDeque::pop_back) {
                    self.ask(key, asked(issued.by, false));
                }
            }
            Stage::Complete => self.complete(context.ts, &event, rows),
        }
    }

    fn ask(&mut self, key: Key, bio: Asked) {
        match self.asked.get_mut(&key) {
            Some(waiting) => {
                if waiting.len() >= MAX_WAITING_AT_SECTOR {
                    waiting.pop_front();
                }
                waiting.push_back(bio);
            }
            None => self.asked.insert(key, VecDeque::from([bio])),
        }
    }

    /// Removes the bios that make up a request, and returns the earliest asker.
    fn take_bios(&mut self, (device, start): Key, sectors: u32) -> Option<Context> {
        if start == FLUSH {
            // One flush serves all that wait for one.
            return Some(self.asked.remove(&(device, FLUSH))?.front()?.by);
        }
        let (mut next, end, mut earliest) = (start, start.saturating_add(sectors.into()), None::<Context>);
        while let Some(bio) = self.take_bio((device, next)) {
            earliest = Some(earliest.filter(|earlier| earlier.ts <= bio.by.ts).unwrap_or(bio.by));
            next = next.saturating_add(bio.sectors.into());
            if next > end {
                // The bio was split. Its rest may have been inserted already, by another thread.
                self.take_bio((device, end));
                self.ask((device, end), Asked { sectors: (next - end) as u32, inserted: false, ..bio });
            }
            if next >= end || bio.sectors == 0 {
                break;
            }
        }
        earliest
    }

    fn take_bio(&mut self, key: Key) -> Option<Asked> {
        let waiting = self.asked.get_mut(&key)?;
        let bio = waiting.pop_front();
        if waiting.is_empty() {
            self.asked.remove(&key);
        }
        bio
    }

    fn take_issued(&mut self, key: Key, pop: fn(&mut VecDeque<Issued>) -> Option<Issued>) -> Option<Issued> {
        let in_flight = self.issued.get_mut(&key)?;
        let issued = pop(in_flight);
        if in_flight.is_empty() {
            self.issued.remove(&key);
        }
        issued
    }

    fn complete(&mut self, ts: i64, event: &BlockEvent, rows: &mut Rows) {
        // When a flush sequence ends, the kernel completes an empty write that it never issued.
        if event.sectors == 0 && !event.is_flush() && event.op != Op::Other {
            return;
        }
        let Some(issued) = self.take_issued(event.key(), VecDeque::pop_front) else {
            self.unpaired += 1;
            return;
        };
        self.device_name.clear();
        let _ = write!(self.device_name, "{}", event.device);
        rows.push(IoRequest {
            ts: issued.ts,
            dur: ts.saturating_sub(issued.ts).max(0),
            queue_ns: issued.was_asked.then(|| issued.ts.saturating_sub(issued.by.ts).max(0)),
            device: &self.device_name,
            op: match event.op {
                _ if event.is_flush() => "flush",
                Op::Read => "read",
                Op::Write => "write",
                Op::Discard => "discard",
                Op::Flush | Op::Other => "other",
            },
            sector: (!event.is_flush()).then_some(event.sector),
            bytes: i64::from(event.sectors) * SECTOR_BYTES,
            pid: issued.by.pid.map(i64::from),
            tid: issued.by.tid.into(),
            stack: issued.by.stack.map(i64::from),
            forwarded: issued.forwarded,
        });
    }

    /// At each edge of a gap and at the end: what is open can no longer be paired.
    pub fn forget(&mut self) {
        self.unpaired += self.issued.drain().map(|(_, in_flight)| in_flight.len() as u64).sum::<u64>();
        self.asked.clear();
        self.remapping.clear();
    }
}
