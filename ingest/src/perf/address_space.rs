//! What was mapped where in a process, at any moment of its life.
//!
//! Each mapping remembers the ones that it covered, so a lookup starts in the final layout and
//! steps back in time. A forked child does not copy its parent's mappings: it refers to the
//! parent as it was at the fork.

use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Target {
    pub module: u32,
    /// Added to an address, it gives the offset in the module.
    pub bias: u64,
}

#[derive(Clone, Copy)]
struct Piece {
    start: u64,
    end: u64,
    mapping: usize,
}

struct Mapping {
    since: i64,
    target: Target,
    /// In order of address.
    covered: Vec<Piece>,
}

#[derive(Default)]
struct Space {
    /// By start.
    layout: BTreeMap<u64, Piece>,
    forked_from: Option<(SpaceId, i64)>,
    changes: Vec<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct SpaceId(u32);

#[derive(Default)]
pub(super) struct Spaces {
    spaces: Vec<Space>,
    mappings: Vec<Mapping>,
}

impl Spaces {
    pub fn create(&mut self, forked_from: Option<(SpaceId, i64)>) -> SpaceId {
        self.spaces.push(Space { forked_from, ..Space::default() });
        SpaceId(self.spaces.len() as u32 - 1)
    }

    /// Calls come in order of time.
    pub fn map(&mut self, space: SpaceId, since: i64, Range { start, end }: Range<u64>, target: Target) {
        if start >= end {
            return;
        }
        let Space { layout, changes, .. } = &mut self.spaces[space.0 as usize];
        let mut covered: Vec<Piece> =
            layout.range(..end).rev().map(|(_, piece)| *piece).take_while(|piece| piece.end > start).collect();
        covered.reverse();
        // A JIT changes the protection of its code all the time, and each change is reported.
        if matches!(covered[..], [old] if old.start <= start && end <= old.end && self.mappings[old.mapping].target == target)
        {
            return;
        }
        for old in &covered {
            layout.remove(&old.start);
            let remains = [Piece { end: start, ..*old }, Piece { start: end, ..*old }];
            layout
                .extend(remains.into_iter().filter(|piece| piece.start < piece.end).map(|piece| (piece.start, piece)));
        }
        layout.insert(start, Piece { start, end, mapping: self.mappings.len() });
        changes.push(since);
        self.mappings.push(Mapping { since, target, covered });
    }

    pub fn find(&self, mut space: SpaceId, address: u64, mut ts: i64) -> Option<Target> {
        loop {
            let Space { layout, forked_from, .. } = &self.spaces[space.0 as usize];
            let mut piece = layout.range(..=address).next_back().map(|(_, piece)| piece);
            while let Some(found) = piece.filter(|piece| (piece.start..piece.end).contains(&address)) {
                let mapping = &self.mappings[found.mapping];
                if mapping.since <= ts {
                    return Some(mapping.target);
                }
                piece = mapping.covered.get(mapping.covered.partition_point(|piece| piece.end <= address));
            }
            (space, ts) = (*forked_from)?;
        }
    }

    /// Two moments with the same version have the same layout.
    pub fn version(&self, space: SpaceId, ts: i64) -> usize {
        self.spaces[space.0 as usize].changes.partition_point(|&since| since <= ts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_copy_of_each_process_at_each_moment() {
        const ADDRESSES: usize = 24;
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..100 {
            let mut spaces = Spaces::default();
            let mut ids = vec![spaces.create(None)];
            let mut now = vec![[None; ADDRESSES]];
            let mut moments = Vec::new();
            for ts in 0..30 {
                let process = random.usize(..ids.len());
                if random.u8(..5) == 0 {
                    ids.push(spaces.create(Some((ids[process], ts))));
                    now.push(now[process]);
                } else {
                    let start = random.usize(..ADDRESSES);
                    let end = random.usize(start..=ADDRESSES);
                    let target = Target { module: random.u32(..3), bias: 0 };
                    spaces.map(ids[process], ts, start as u64..end as u64, target);
                    now[process][start..end].fill(Some(target));
                }
                moments.push(now.clone());
            }
            for (ts, processes) in (0..).zip(&moments) {
                for (process, (&space, layout)) in ids.iter().zip(processes).enumerate() {
                    let found: Vec<_> = (0..ADDRESSES).map(|address| spaces.find(space, address as u64, ts)).collect();
                    assert_eq!(found, layout);
                    let alike = (0..)
                        .zip(&moments)
                        .filter(|(other, _)| spaces.version(space, *other) == spaces.version(space, ts));
                    assert!(alike.filter_map(|(_, then)| then.get(process)).all(|other| other == layout));
                }
            }
        }
    }
}
