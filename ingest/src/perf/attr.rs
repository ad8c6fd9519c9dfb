//! The events of a recording: what each one's records hold, and what it is called.

use foldhash::HashMap;
use tracelake_schema::time::SECOND;
use tracelake_schema::{Clock, Span, perf_event};

use super::features::Features;
use crate::bytes::{Bytes, Order};

/// The bits of `sample_type`.
pub(super) mod has {
    pub const IP: u64 = 1 << 0;
    pub const TID: u64 = 1 << 1;
    pub const TIME: u64 = 1 << 2;
    pub const ADDR: u64 = 1 << 3;
    pub const READ: u64 = 1 << 4;
    pub const CALLCHAIN: u64 = 1 << 5;
    pub const ID: u64 = 1 << 6;
    pub const CPU: u64 = 1 << 7;
    pub const PERIOD: u64 = 1 << 8;
    pub const STREAM_ID: u64 = 1 << 9;
    pub const RAW: u64 = 1 << 10;
    pub const BRANCH_STACK: u64 = 1 << 11;
    pub const REGS_USER: u64 = 1 << 12;
    pub const STACK_USER: u64 = 1 << 13;
    pub const IDENTIFIER: u64 = 1 << 16;
}

/// Positions in the attr's bit field.
pub(super) mod flag {
    pub const INHERIT: u32 = 1;
    pub const EXCLUDE_USER: u32 = 4;
    pub const EXCLUDE_KERNEL: u32 = 5;
    pub const FREQUENCY: u32 = 10;
    pub const SAMPLE_ID_ALL: u32 = 18;
    pub const USE_CLOCK_ID: u32 = 25;
    pub const CONTEXT_SWITCH: u32 = 26;
}

const TRACEPOINT: u32 = 2;
const HARDWARE_EVENTS: &[&str] = &[
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
];
const SOFTWARE_EVENTS: &[&str] = &[
    "cpu-clock",
    "task-clock",
    "page-faults",
    "context-switches",
    "cpu-migrations",
    "minor-faults",
    "major-faults",
    "alignment-faults",
    "emulation-faults",
    "dummy",
];

#[derive(Default)]
pub(super) struct Attr {
    pub name: String,
    kind: u32,
    config: u64,
    /// Or the frequency.
    period: u64,
    sample_type: u64,
    pub read_format: u64,
    flags: u64,
    pub branch_sample_type: u64,
    pub user_registers: u64,
    clock_id: i32,
    pub max_stack: u16,
    /// Of its samples.
    pub span: Option<Span>,
    /// Whether its samples stand for CPU time.
    is_timed: bool,
}

impl Attr {
    /// Fields that an old kernel lacks are zero.
    pub fn parse(bytes: Bytes<'_>) -> Option<Attr> {
        let word = |offset| bytes.at(offset)?.u64();
        Some(Attr {
            kind: bytes.at(0)?.u32()?,
            config: word(8)?,
            period: word(16)?,
            sample_type: word(24)?,
            read_format: word(32)?,
            // A big-endian compiler lays a bit field out from the top.
            flags: if bytes.order == Order::Big { word(40)?.reverse_bits() } else { word(40)? },
            branch_sample_type: word(72).unwrap_or(0),
            user_registers: word(80).unwrap_or(0),
            clock_id: bytes.at(92).and_then(|mut field| field.i32()).unwrap_or(0),
            max_stack: bytes.at(108).and_then(|mut field| field.u16()).unwrap_or(0),
            ..Attr::default()
        })
    }

    #[inline]
    pub fn has(&self, field: u64) -> bool {
        self.sample_type & field != 0
    }

    /// The room that those of `fields` take which records have.
    #[inline]
    pub fn bytes_of(&self, fields: u64) -> u64 {
        u64::from((self.sample_type & fields).count_ones()) * 8
    }

    pub fn flag(&self, position: u32) -> bool {
        self.flags >> position & 1 != 0
    }

    pub fn is_tracepoint(&self) -> bool {
        self.kind == TRACEPOINT
    }

    /// For samples that do not state theirs.
    pub fn default_period(&self) -> u64 {
        match self.flag(flag::FREQUENCY) {
            true if perf_event::is_clock(&self.name) => (SECOND as u64).checked_div(self.period).unwrap_or(1),
            true => 1,
            false => self.period,
        }
    }

    /// The CPU time that a sample stands for.
    #[inline]
    pub fn dur(&self, period: i64) -> Option<i64> {
        match self.kind {
            _ if !self.is_timed => None,
            1 => Some(period),
            _ => SECOND.checked_div(self.period as i64),
        }
    }

    fn derived_name(&self, features: &Features) -> String {
        let known = |names: &[&str]| names.get(self.config as u32 as usize).map(|name| (*name).to_owned());
        let name = match self.kind {
            0 => known(HARDWARE_EVENTS),
            1 => known(SOFTWARE_EVENTS),
            TRACEPOINT => features.tracepoints.full_name(self.config),
            _ => None,
        };
        let modifier = match (self.flag(flag::EXCLUDE_USER), self.flag(flag::EXCLUDE_KERNEL)) {
            (false, true) => ":u",
            (true, false) => ":k",
            _ => "",
        };
        name.unwrap_or_else(|| format!("type{}/config={:#x}/", self.kind, self.config)) + modifier
    }
}

#[derive(Default)]
pub(super) struct Events {
    pub attrs: Vec<Attr>,
    by_id: HashMap<u64, usize>,
}

impl Events {
    pub fn add(&mut self, attr: Attr, ids: Bytes<'_>) {
        self.by_id.extend(ids.u64s().map(|id| (id, self.attrs.len())));
        self.attrs.push(attr);
    }

    pub fn add_id(&mut self, id: u64, index: usize) {
        if index < self.attrs.len() {
            self.by_id.insert(id, index);
        }
    }

    pub fn with_id(&self, id: u64) -> Option<usize> {
        self.by_id.get(&id).copied()
    }

    /// perf makes sure that the id is at the same place in the records of all events.
    #[inline]
    pub fn of_sample(&self, body: Bytes<'_>) -> Option<usize> {
        let first = self.attrs.first()?;
        if self.attrs.len() == 1 || !first.has(has::IDENTIFIER | has::ID) {
            return Some(0);
        }
        let offset =
            if first.has(has::IDENTIFIER) { 0 } else { first.bytes_of(has::IP | has::TID | has::TIME | has::ADDR) };
        self.with_id(body.at(offset)?.u64()?)
    }

    /// Records that perf makes up have id 0 and the first event's layout.
    pub fn of_other_record(&self, body: Bytes<'_>) -> Option<&Attr> {
        let first = self.attrs.first()?;
        let from_end = if first.has(has::IDENTIFIER) { 8 } else { first.bytes_of(has::ID | has::STREAM_ID | has::CPU) };
        let id = (body.rest.len() as u64).checked_sub(from_end).and_then(|offset| body.at(offset)?.u64());
        let found = id.filter(|_| first.has(has::IDENTIFIER | has::ID)).and_then(|id| self.with_id(id));
        Some(found.map_or(first, |index| &self.attrs[index]))
    }

    /// Names the events, and chooses the one that measures CPU time, so that no time counts twice.
    pub fn name_all(&mut self, features: &Features) {
        for (index, attr) in self.attrs.iter_mut().enumerate() {
            let stated = features.event_names.get(&index).filter(|name| !name.is_empty());
            attr.name = stated.cloned().unwrap_or_else(|| attr.derived_name(features));
        }
        let is_clock = |attr: &Attr| attr.kind == 1 && attr.config <= 1;
        let is_cycles = |attr: &Attr| attr.flag(flag::FREQUENCY) && perf_event::is_cycles(&attr.name);
        let sampled = || self.attrs.iter().filter(|attr| attr.span.is_some());
        let Some(chosen) = sampled().find(|attr| is_clock(attr)).or_else(|| sampled().find(|attr| is_cycles(attr)))
        else {
            return;
        };
        let (clock, config) = (is_clock(chosen), chosen.config);
        // Events that differ in PMU or privilege level each see their own part of the time.
        let mut parts = Vec::new();
        for attr in &mut self.attrs {
            let is_like = if clock { is_clock(attr) && attr.config == config } else { is_cycles(attr) };
            let levels = u8::from(!attr.flag(flag::EXCLUDE_USER)) | u8::from(!attr.flag(flag::EXCLUDE_KERNEL)) << 1;
            let pmu = (attr.kind, attr.config >> 32);
            attr.is_timed = is_like && parts.iter().all(|&(other, taken)| other != pmu || taken & levels == 0);
            parts.extend(attr.is_timed.then_some((pmu, levels)));
        }
    }

    /// The time in which a lack of samples means that nothing ran.
    pub fn sampled_span(&self) -> Option<Span> {
        self.attrs
            .iter()
            .filter(|attr| attr.is_timed && attr.has(has::TIME))
            .filter_map(|attr| attr.span)
            .reduce(Span::hull)
    }

    pub fn read_counts(&self) -> bool {
        self.attrs.iter().any(|attr| attr.has(has::READ))
    }

    pub fn clock(&self) -> Clock {
        let Some(attr) = self.attrs.iter().find(|attr| attr.has(has::TIME)) else { return Clock::Unknown };
        match attr.clock_id {
            _ if !attr.flag(flag::USE_CLOCK_ID) => Clock::Perf,
            0 => Clock::Utc,
            1 => Clock::Mono,
            4 => Clock::MonoRaw,
            7 => Clock::Boot,
            11 => Clock::Tai,
            _ => Clock::Unknown,
        }
    }
}
