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
        self.spaces.push(Space { layout: BTreeMap::new(), forked_from });
        SpaceId(self.spaces.len() as u32 - 1)
    }

    /// Calls come in order of time.
    pub fn map(&mut self, space: SpaceId, since: i64, Range { start, end }: Range<u64>, target: Target) {
        if start >= end {
            return;
        }
        let layout = &mut self.spaces[space.0 as usize].layout;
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
        self.mappings.push(Mapping { since, target, covered });
    }

    /// What was at `address` at `ts`, and the times for which that answer holds.
    pub fn find(&self, mut space: SpaceId, address: u64, mut ts: i64) -> (Option<Target>, Range<i64>) {
        let (mut holds, mut is_inherited) = (i64::MIN..i64::MAX, false);
        loop {
            let Space { layout, forked_from } = &self.spaces[space.0 as usize];
            let mut piece = layout.range(..=address).next_back().map(|(_, piece)| piece);
            while let Some(mapping) = piece
                .filter(|piece| (piece.start..piece.end).contains(&address))
                .map(|piece| &self.mappings[piece.mapping])
            {
                if mapping.since <= ts {
                    return (Some(mapping.target), if is_inherited { holds } else { mapping.since..holds.end });
                }
                if !is_inherited {
                    holds.end = mapping.since;
                }
                piece = mapping.covered.get(mapping.covered.partition_point(|piece| piece.end <= address));
            }
            let Some(parent) = forked_from else { return (None, holds) };
            ((space, ts), is_inherited) = (*parent, true);
        }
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
            for (ts, processes) in moments.iter().enumerate() {
                for (process, address) in
                    (0..processes.len()).flat_map(|process| (0..ADDRESSES).map(move |address| (process, address)))
                {
                    let (found, holds) = spaces.find(ids[process], address as u64, ts as i64);
                    assert!(holds.contains(&(ts as i64)));
                    let others = (0..).zip(&moments).filter(|(other, _)| holds.contains(other));
                    assert!(others.filter_map(|(_, then)| then.get(process)).all(|layout| layout[address] == found));
                }
            }
        }
    }
}
