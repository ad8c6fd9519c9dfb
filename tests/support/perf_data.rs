//! Writes perf.data, for what no fixture has. The layout is that of `linux/perf_event.h`.

use super::Packer;

pub const KERNEL: u64 = -128_i64 as u64;
pub const USER: u64 = -512_i64 as u64;

pub const READ: u64 = 1 << 4;
pub const BRANCHES: u64 = 1 << 11;
pub const REGISTERS_AND_STACK: u64 = 3 << 12;
/// IP, TID, TIME, CALLCHAIN, PERIOD and IDENTIFIER.
const USUAL_FIELDS: u64 = 0b1_0010_0111 | 1 << 16;

#[derive(Clone, Copy, Default)]
pub struct Event {
    /// 0 for hardware, 1 for software.
    pub kind: u64,
    pub config: u64,
    pub more_fields: u64,
    pub registers: u64,
}

pub const CPU_CLOCK: Event = Event { kind: 1, config: 0, more_fields: 0, registers: 0 };

pub struct PerfData {
    /// Event N has the id N + 1.
    events: Vec<Event>,
    pub records: Packer,
}

impl PerfData {
    pub fn new(events: &[Event], is_big_endian: bool) -> PerfData {
        PerfData { events: events.to_vec(), records: Packer { bytes: Vec::new(), is_big_endian } }
    }

    pub fn record(&mut self, kind: u64, misc: u64, body: &mut Packer) -> &mut PerfData {
        self.records.put(&[(kind, 4), (misc, 2), (body.bytes.len() as u64 + 8, 2)]).raw(&body.bytes);
        self
    }

    fn sideband(&mut self, kind: u64, misc: u64, ts: u64, pid: u64, body: &mut Packer) -> &mut PerfData {
        self.record(kind, misc, body.pad_to(8).put(&[(pid, 4), (pid, 4), (ts, 8), (1, 8)]))
    }

    pub fn exec(&mut self, ts: u64, pid: u64, name: &str) -> &mut PerfData {
        self.sideband(3, 1 << 13, ts, pid, self.records.fresh().put(&[(pid, 4), (pid, 4)]).raw(format!("{name}\0")))
    }

    pub fn fork(&mut self, ts: u64, parent: u64, child: u64) -> &mut PerfData {
        self.sideband(
            7,
            0,
            ts,
            parent,
            self.records.fresh().put(&[(child, 4), (parent, 4), (child, 4), (parent, 4), (ts, 8)]),
        )
    }

    /// A megabyte from the start of the file; or, for pid -1, of the kernel.
    pub fn map(&mut self, ts: u64, pid: u64, start: u64, path: &str) -> &mut PerfData {
        let (misc, offset) = if pid == u64::from(u32::MAX) { (1, start) } else { (2, 0) };
        self.sideband(
            1,
            misc,
            ts,
            pid,
            self.records.fresh().put(&[(pid, 4), (pid, 4)]).words(&[start, 1 << 20, offset]).raw(format!("{path}\0")),
        )
    }

    pub fn sample(&mut self, ts: u64, pid: u64, chain: &[u64]) -> &mut PerfData {
        self.sample_with(1, ts, pid, chain, [&[], &[]])
    }

    /// Its period is 1,000. `more` is what comes before the chain and what comes after it.
    pub fn sample_with(&mut self, id: u64, ts: u64, pid: u64, chain: &[u64], more: [&[u64]; 2]) -> &mut PerfData {
        let mut body = self.records.fresh();
        body.words(&[id, chain[1]]).put(&[(pid, 4), (pid, 4)]).words(&[ts, 1000]).words(more[0]);
        self.record(
            9,
            if chain[0] == KERNEL { 1 } else { 2 },
            body.words(&[chain.len() as u64]).words(chain).words(more[1]),
        )
    }

    /// A file on CLOCK_MONOTONIC, whose only feature is the host `test`.
    pub fn file(&self) -> Vec<u8> {
        const ATTR_BYTES: u64 = 112 + 16;
        let (mut file, count) = (self.records.fresh(), self.events.len() as u64);
        let (attrs, size) = (104 + 8 * count, self.records.bytes.len() as u64);
        let data = attrs + ATTR_BYTES * count;
        file.words(&[
            0x32454c4946524550,
            104,
            ATTR_BYTES,
            attrs,
            ATTR_BYTES * count,
            data,
            size,
            0,
            0,
            1 << 3,
            0,
            0,
            0,
        ]);
        file.words(&(1..=count).collect::<Vec<_>>());
        for (index, event) in (0..).zip(&self.events) {
            // freq, sample_id_all and use_clockid.
            let flags: u64 = 1 << 10 | 1 << 18 | 1 << 25;
            let flags = if file.is_big_endian { flags.reverse_bits() } else { flags };
            let (group_with_ids, call_stack) = (0b1100, 1 << 11);
            file.put(&[(event.kind, 4), (112, 4)]).words(&[
                event.config,
                1000,
                USUAL_FIELDS | event.more_fields,
                group_with_ids,
                flags,
            ]);
            file.words(&[0, 0, 0, call_stack, event.registers]).put(&[(0, 4), (1, 4)]).words(&[
                0,
                0,
                104 + 8 * index,
                8,
            ]);
        }
        file.raw(&self.records.bytes).words(&[data + size + 16, 12]).counted(4, b"test\0\0\0\0");
        file.bytes
    }
}
