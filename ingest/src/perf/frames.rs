//! Turns a sample's call chain, branch records or stack copy into frames.

use foldhash::{HashMap, HashMapExt};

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

/// An address space as it was at some moment.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// Within a block, equal for equal layouts.
    number: u32,
    space: Option<SpaceId>,
    ts: i64,
}

const NO_LAYOUT: Layout = Layout { number: 0, space: None, ts: 0 };

/// An address in two halves, and its layout: every frame is looked up by one, so it is kept small.
type Key = (u32, u32, u32);
const NEARBY: usize = 4096;

/// Gives the addresses of one block their places in a batch.
pub(super) struct Frames<'a> {
    history: &'a History,
    finder: &'a Finder<'a>,
    pub kernel: Layout,
    layouts: HashMap<(SpaceId, usize), u32>,
    places: HashMap<Key, u32>,
    /// The last key and place for each slot. Most frames are among a few callers, and end here.
    nearby: Box<[(Key, u32); NEARBY]>,
    unwinder: Unwinder<'a>,
}

impl<'a> Frames<'a> {
    pub fn new(history: &'a History, finder: &'a Finder<'a>) -> Frames<'a> {
        /// About what a block of a large program's samples holds.
        const USUAL_PLACES: usize = 14_000;
        Frames {
            history,
            finder,
            kernel: Layout { number: 1, space: Some(history.kernel), ts: 0 },
            layouts: HashMap::default(),
            places: HashMap::with_capacity(USUAL_PLACES),
            nearby: Box::new([((0, 0, u32::MAX), 0); NEARBY]),
            unwinder: Unwinder::new(history, finder),
        }
    }

    #[inline]
    pub fn user_layout(&mut self, pid: Option<i32>, ts: i64) -> Layout {
        let Some((pid, space)) = pid.and_then(|pid| Some((pid, self.history.space(pid, ts)?))) else {
            return NO_LAYOUT;
        };
        let next = self.kernel.number + 1 + self.layouts.len() as u32;
        Layout {
            number: *self.layouts.entry((space, self.history.version(pid, space, ts))).or_insert(next),
            space: Some(space),
            ts,
        }
    }

    #[inline(always)]
    pub fn place(&mut self, layout: Layout, address: u64, batch: &mut SampleBatch<Place>) -> u32 {
        let key = (address as u32, (address >> 32) as u32, layout.number);
        let slot = (key.0 ^ key.0 >> 12 ^ key.2) as usize % NEARBY;
        if self.nearby[slot].0 != key {
            self.nearby[slot] = (key, self.far_place(key, layout, address, batch));
        }
        self.nearby[slot].1
    }

    #[inline(never)]
    fn far_place(&mut self, key: Key, layout: Layout, address: u64, batch: &mut SampleBatch<Place>) -> u32 {
        if let Some(&place) = self.places.get(&key) {
            return place;
        }
        let place = match layout.space.and_then(|space| self.history.find(space, address, layout.ts)) {
            Some(target) => Place { module: target.module, address: address.wrapping_add(target.bias) },
            // A frame-pointer chain through code without frame pointers yields any number at all.
            None => Place { module: Modules::UNKNOWN, address: 0 },
        };
        // Loading here spares the one thread that names places.
        self.history.modules.get(place.module).prepare(self.finder);
        *self.places.entry(key).or_insert(batch.add_place(place))
    }

    /// Appends the frames, innermost first, and returns whether outer ones are known to be missing.
    #[inline]
    pub fn append(
        &mut self,
        sample: &RawSample<'_>,
        attr: &Attr,
        user: Layout,
        batch: &mut SampleBatch<Place>,
    ) -> bool {
        let calls = sample.branches.filter(|_| attr.branch_sample_type & BRANCH_CALL_STACK != 0);
        let (mut layout, mut is_return, mut depth) = (user, false, 0);
        for entry in sample.callchain.into_iter().flat_map(|chain| chain.u64s()) {
            if entry >= FIRST_CONTEXT {
                layout = match entry {
                    KERNEL_CONTEXT => self.kernel,
                    USER_CONTEXT if sample.stack.is_some() => break,
                    USER_CONTEXT => user,
                    _ => NO_LAYOUT,
                };
                is_return = false;
            } else if !(is_return && layout.number == user.number && calls.is_some()) {
                // A return address may be the first byte of the next function or line.
                let place = self.place(layout, entry.wrapping_sub(is_return.into()), batch);
                batch.frames.push(place);
                (is_return, depth) = (true, depth + 1);
            }
        }
        if let Some(mut calls) = calls {
            if depth == 0 {
                let place = self.place(user, sample.ip, batch);
                batch.frames.push(place);
            }
            let count = calls.rest.len() / BRANCH_BYTES as usize;
            while let Some(call_site) = calls.take(BRANCH_BYTES).and_then(|mut branch| branch.u64()) {
                let place = self.place(user, call_site, batch);
                batch.frames.push(place);
            }
            return count >= MAX_BRANCHES;
        }
        if let (Some(stack), Some(space)) = (sample.stack, user.space) {
            let (addresses, is_whole) =
                self.unwinder.unwind(sample.registers, attr.user_registers, stack, space, user.ts);
            for address in addresses {
                let place = self.place(user, address, batch);
                batch.frames.push(place);
            }
            return !is_whole;
        }
        depth >= if attr.max_stack == 0 { MAX_CHAIN } else { attr.max_stack.into() }
    }
}
