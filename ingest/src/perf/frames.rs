//! Turns a sample's call chain, branch records or stack copy into frames.

use std::ops::Range;

use foldhash::HashMap;

use super::address_space::SpaceId;
use super::attr::Attr;
use super::history::History;
use super::sample::{BRANCH_BYTES, RawSample};
use super::unwind::Unwinder;
use crate::profile::SampleBatch;
use crate::symbols::{Finder, Modules, Place};

/// Entries from here up mark whose addresses follow.
const FIRST_CONTEXT: u64 = -4095_i64 as u64;
const KERNEL_CONTEXT: u64 = -128_i64 as u64;
const USER_CONTEXT: u64 = -512_i64 as u64;
const BRANCH_CALL_STACK: u64 = 1 << 11;
/// The default of `kernel.perf_event_max_stack`.
const MAX_CHAIN: usize = 127;
/// The depth of the LBR in current CPUs.
const MAX_BRANCHES: usize = 32;

/// Gives the addresses of one block their places in a batch.
pub(super) struct Frames<'a> {
    history: &'a History,
    finder: &'a Finder<'a>,
    known: HashMap<(Option<SpaceId>, u64), (u32, Range<i64>)>,
    unwinder: Unwinder<'a>,
}

impl<'a> Frames<'a> {
    pub fn new(history: &'a History, finder: &'a Finder<'a>) -> Frames<'a> {
        Frames { history, finder, known: HashMap::default(), unwinder: Unwinder::new(history, finder) }
    }

    #[inline]
    pub fn place(&mut self, space: Option<SpaceId>, address: u64, ts: i64, batch: &mut SampleBatch<Place>) -> u32 {
        match self.known.get(&(space, address)) {
            Some((place, holds)) if holds.contains(&ts) => *place,
            _ => self.look_up(space, address, ts, batch),
        }
    }

    #[inline(never)]
    fn look_up(&mut self, space: Option<SpaceId>, address: u64, ts: i64, batch: &mut SampleBatch<Place>) -> u32 {
        let (target, holds) = space.map_or((None, i64::MIN..i64::MAX), |space| self.history.find(space, address, ts));
        let place = match target {
            Some(target) => Place { module: target.module, address: address.wrapping_add(target.bias) },
            // A frame-pointer chain through code without frame pointers yields any number at all.
            None => Place { module: Modules::UNKNOWN, address: 0 },
        };
        // Loading here spares the one thread that names places.
        self.history.modules.get(place.module).prepare(self.finder);
        let index = batch.add_place(place);
        self.known.insert((space, address), (index, holds));
        index
    }

    /// Appends the frames, innermost first, and returns whether outer ones are known to be missing.
    #[inline]
    pub fn append(
        &mut self,
        sample: &RawSample<'_>,
        attr: &Attr,
        user: Option<SpaceId>,
        ts: i64,
        batch: &mut SampleBatch<Place>,
    ) -> bool {
        let calls = sample.branches.filter(|_| attr.branch_sample_type & BRANCH_CALL_STACK != 0);
        let (mut space, mut is_return, mut depth) = (user, false, 0);
        for entry in sample.callchain.into_iter().flat_map(|chain| chain.u64s()) {
            if entry >= FIRST_CONTEXT {
                space = match entry {
                    KERNEL_CONTEXT => Some(self.history.kernel),
                    USER_CONTEXT if sample.stack.is_some() => break,
                    USER_CONTEXT => user,
                    _ => None,
                };
                is_return = false;
            } else if !(is_return && space == user && calls.is_some()) {
                // A return address may be the first byte of the next function or line.
                let place = self.place(space, entry.wrapping_sub(is_return.into()), ts, batch);
                batch.frames.push(place);
                (is_return, depth) = (true, depth + 1);
            }
        }
        if let Some(mut calls) = calls {
            if depth == 0 {
                let place = self.place(user, sample.ip, ts, batch);
                batch.frames.push(place);
            }
            let count = calls.rest.len() / BRANCH_BYTES as usize;
            while let Some(call_site) = calls.take(BRANCH_BYTES).and_then(|mut branch| branch.u64()) {
                let place = self.place(user, call_site, ts, batch);
                batch.frames.push(place);
            }
            return count >= MAX_BRANCHES;
        }
        if let (Some(stack), Some(user)) = (sample.stack, user) {
            let (addresses, is_whole) = self.unwinder.unwind(sample.registers, attr.user_registers, stack, user, ts);
            for address in addresses {
                let place = self.place(Some(user), address, ts, batch);
                batch.frames.push(place);
            }
            return !is_whole;
        }
        depth >= if attr.max_stack == 0 { MAX_CHAIN } else { attr.max_stack.into() }
    }
}
