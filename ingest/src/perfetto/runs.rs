//! Gathers each CPU's bundles into runs, and orders the runs by time.

use std::fs::File;
use std::os::unix::fs::FileExt;

use tracelake_schema::Clock;

use super::clocks::Clocks;
use super::wire::Fields;
use crate::error::Result;
use crate::kernel::run_bytes;

/// Where an ftrace bundle is, and what must be known of it before it is decoded.
#[derive(Clone, Copy, Default)]
pub(super) struct Bundle {
    pub offset: u64,
    length: u32,
    is_copy: bool,
    cpu: u32,
    first_ts: Option<i64>,
    has_compact_switches: bool,
    pub follows_loss: bool,
    is_on_raw_clock: bool,
    /// What brings its times to the boot clock.
    pub shift: Option<i64>,
}

impl Bundle {
    pub fn survey(bytes: &[u8], in_input: Option<u64>, in_copies: u64, follows_loss: bool) -> Bundle {
        let (offset, is_copy) = (in_input.unwrap_or(in_copies), in_input.is_none());
        let mut bundle = Bundle { offset, length: bytes.len() as u32, is_copy, follows_loss, ..Bundle::default() };
        let (mut starts, mut readings) = ([None; 3], [None; 2]);
        for (id, value) in Fields::of(bytes) {
            match id {
                1 => bundle.cpu = value.number() as u32,
                2 if starts[0].is_none() => starts[0] = value.fields().int(1),
                3 => bundle.follows_loss |= value.number() != 0,
                4 => {
                    let first = |column| value.fields().get(column)?.numbers().next().map(|ts| ts as i64);
                    (starts[1], starts[2]) = (first(1), first(7));
                }
                5 => bundle.is_on_raw_clock = value.number() == 4,
                6 | 7 => readings[id as usize - 6] = Some(value.number() as i64),
                _ => {}
            }
        }
        bundle.first_ts = starts.into_iter().flatten().min();
        bundle.has_compact_switches = starts[1].is_some();
        bundle.shift = readings[0].zip(readings[1]).map(|(own, boot)| boot.wrapping_sub(own));
        bundle
    }

    pub fn after_copies(self, bytes: u64) -> Bundle {
        Bundle { offset: self.offset + if self.is_copy { bytes } else { 0 }, ..self }
    }
}

pub(super) struct Store {
    pub input: Option<File>,
    pub copies: File,
}

impl Store {
    pub fn load(&self, bundle: &Bundle, bytes: &mut Vec<u8>) -> Result<()> {
        bytes.resize(bundle.length as usize, 0);
        Ok(self
            .input
            .as_ref()
            .filter(|_| !bundle.is_copy)
            .unwrap_or(&self.copies)
            .read_exact_at(bytes, bundle.offset)?)
    }
}

pub(super) struct Run {
    pub cpu: u32,
    pub bundles: Vec<Bundle>,
    /// The CPU's last bundle before these with a compact switch, which tells the thread that is on it.
    pub before: Option<Bundle>,
    pub first_ts: i64,
    /// The first time of the next run.
    pub horizon: Option<i64>,
}

impl Run {
    pub fn bytes(&self) -> u64 {
        self.bundles.iter().map(|bundle| u64::from(bundle.length)).sum()
    }
}

pub(super) fn plan(mut bundles: Vec<Bundle>, clocks: &Clocks) -> Vec<Run> {
    // Only some bundles carry readings of both clocks. They serve for all, so that no CPU's times step against another's.
    let stated = bundles.iter().find_map(|bundle| bundle.shift);
    bundles.sort_by_key(|bundle| bundle.cpu);
    let run_bytes = run_bytes(bundles.chunk_by(|a, b| a.cpu == b.cpu).count());
    let mut runs = Vec::<Run>::new();
    for of_cpu in bundles.chunk_by_mut(|a, b| a.cpu == b.cpu) {
        let (mut before, mut filled, mut is_lost, mut is_first) = (None, run_bytes, false, true);
        for bundle in of_cpu {
            is_lost |= bundle.follows_loss && !is_first;
            let Some(own_ts) = bundle.first_ts else { continue };
            let by_snapshot = || clocks.to_boot(Clock::MonoRaw, own_ts).map(|boot| boot.wrapping_sub(own_ts));
            bundle.shift = stated.or_else(|| by_snapshot().filter(|_| bundle.is_on_raw_clock));
            (bundle.follows_loss, is_first) = (std::mem::take(&mut is_lost), false);
            let first_ts = own_ts.wrapping_add(bundle.shift.unwrap_or(0));
            match runs.last_mut().filter(|_| filled < run_bytes) {
                Some(run) => {
                    run.bundles.push(*bundle);
                    run.first_ts = run.first_ts.min(first_ts);
                }
                None => {
                    runs.push(Run { cpu: bundle.cpu, bundles: vec![*bundle], before, first_ts, horizon: None });
                    filled = 0;
                }
            }
            filled += u64::from(bundle.length);
            before = if bundle.has_compact_switches { Some(*bundle) } else { before.filter(|_| !bundle.follows_loss) };
        }
    }
    runs.sort_by_key(|run| run.first_ts);
    (1..runs.len()).for_each(|index| runs[index - 1].horizon = Some(runs[index].first_ts));
    runs
}
