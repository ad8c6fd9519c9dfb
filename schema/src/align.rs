//! Groups sources into timelines and finds the shift that puts each on its timeline's clock.
//!
//! The outcome depends only on the set of sources, never on the order in which they came.

use std::collections::BTreeMap;

use crate::hosts::{Machine, machines};
use crate::links::{Link, link};
use crate::{Error, Placement, Result, Source};

/// A source and its link to the first member of its group.
type Member = (usize, Link);

pub(crate) fn align(sources: &[Source]) -> Result<Vec<Placement>> {
    let mut by_machine: BTreeMap<Machine, Vec<usize>> = BTreeMap::new();
    for (index, machine) in machines(sources).into_iter().enumerate() {
        by_machine.entry(machine).or_default().push(index);
    }
    let some_host_is_named = by_machine.keys().any(|machine| machine.host.is_some());
    let mut placements = vec![Placement::default(); sources.len()];
    let mut timelines = 0..;
    for (machine, mut waiting) in by_machine {
        waiting.sort_by_key(|&index| precedence(&sources[index]));
        let host_is_known = machine.host.is_some() || !some_host_is_named;
        let mut reference = None;
        while !waiting.is_empty() {
            let group = next_group(sources, &mut waiting, reference.is_none());
            let root = &sources[group[0].0];
            // A source with no rows has nothing to be wrong about.
            let joined = reference.filter(|_| root.offset_ns.is_some() || root.span.is_none());
            let timeline = joined.or_else(|| timelines.next()).unwrap_or_default();
            let aligned = host_is_known && *reference.get_or_insert(timeline) == timeline;
            for (position, (index, link)) in group.into_iter().enumerate() {
                let source = &sources[index];
                let offset = source.offset_ns.or(root.offset_ns);
                let shift_ns = link.shift.checked_add(offset.unwrap_or(0));
                let fits = |shift: &i64| source.span.is_none_or(|span| span.shifted(*shift).is_some());
                placements[index] = Placement {
                    host: machine.host.clone(),
                    timeline,
                    sets_clock: position == 0 && joined.is_none(),
                    shift_ns: shift_ns.filter(fits).ok_or_else(|| Error::TimeOverflow(source.path.clone()))?,
                    aligned,
                    error_ns: (aligned && offset.is_none()).then_some(link.error_ns),
                    link: if source.offset_ns.is_some() { "--offset" } else { link.fact }.to_owned(),
                };
            }
        }
    }
    Ok(placements)
}

/// The source that sorts first sets the clock. One that the user moves is not meant to.
fn precedence(source: &Source) -> impl Ord {
    let recording = &source.recording;
    (source.span.is_none(), source.offset_ns.is_some(), recording.recorder, recording.clock, source.identity())
}

/// Takes the sources that recorded facts link to the first one waiting.
fn next_group(sources: &[Source], waiting: &mut Vec<usize>, is_reference: bool) -> Vec<Member> {
    let group = linked_to(waiting[0], sources, waiting);
    waiting.retain(|index| group.iter().all(|(member, _)| member != index));
    // A member's offset carries the whole group to the reference clock, so it becomes the root.
    let mut members: Vec<usize> = group.iter().map(|(index, _)| *index).collect();
    members.sort_by_key(|&index| precedence(&sources[index]));
    match members.iter().find(|&&index| sources[index].offset_ns.is_some()) {
        Some(&moved) if !is_reference => linked_to(moved, sources, &members),
        _ => group,
    }
}

/// Grows a tree from `root`, always by the link with the least error.
fn linked_to(root: usize, sources: &[Source], candidates: &[usize]) -> Vec<Member> {
    let mut group = vec![(root, Link { shift: 0, error_ns: 0, fact: "own clock" })];
    let mut outside: Vec<(usize, Option<Link>)> =
        candidates.iter().filter(|&&index| index != root).map(|&index| (index, None)).collect();
    while let Some(&(newest, onward)) = group.last() {
        for (index, best) in &mut outside {
            let chained = link(&sources[*index], &sources[newest]).and_then(|step| {
                let error_ns = step.error_ns.saturating_add(onward.error_ns);
                Some(Link { shift: step.shift.checked_add(onward.shift)?, error_ns, fact: step.fact })
            });
            *best = best.iter().copied().chain(chained).min_by_key(|link| link.error_ns);
        }
        let linked = outside.iter().enumerate().filter_map(|(at, (_, link))| Some((at, (*link)?)));
        let Some((at, link)) = linked.min_by_key(|(_, link)| link.error_ns) else { break };
        group.push((outside.remove(at).0, link));
    }
    group
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Anchor, Clock, Fork, Recorder, Recording, Span};

    fn source(recorder: Recorder, clock: Clock, start: i64, end: i64) -> Source {
        let recording = Recording { recorder, clock, ..Recording::default() };
        Source {
            path: format!("{recorder:?}-{clock}-{start}"),
            recording,
            span: Some(Span { start, end }),
            ..Source::default()
        }
    }

    fn perf_with_wall_clock() -> Source {
        let mut perf = source(Recorder::Perf, Clock::MonoRaw, 100, 200);
        perf.recording.anchors.push(Anchor { ts: 90, clock: Clock::Utc, reading: 5090, error_ns: 1 });
        perf
    }

    fn placed(sources: &[Source]) -> Vec<(i64, i64, bool)> {
        align(sources).unwrap().iter().map(|at| (at.timeline, at.shift_ns, at.aligned)).collect()
    }

    #[test]
    fn an_anchor_brings_wall_clock_sources_to_perf() {
        let sources = [source(Recorder::Other, Clock::Utc, 5110, 5150), perf_with_wall_clock()];
        assert_eq!(placed(&sources), [(0, -5000, true), (0, 0, true)]);
    }

    #[test]
    fn boot_clocks_link_only_where_they_overlap() {
        let at = |start| source(Recorder::Other, Clock::Mono, start, start + 10);
        assert_eq!(placed(&[at(0), at(5), at(100)]), [(0, 0, true), (0, 0, true), (1, 0, false)]);
    }

    #[test]
    fn perf_and_ftrace_defaults_link_by_forks_only() {
        let mut sources = [source(Recorder::Perf, Clock::Perf, 0, 900), source(Recorder::Ftrace, Clock::Local, 0, 900)];
        assert_eq!(placed(&sources), [(1, 0, false), (0, 0, true)]);
        sources[0].recording.forks = vec![Fork(100, 7, 8), Fork(300, 7, 9)];
        sources[1].recording.forks = vec![Fork(50, 1, 7), Fork(140, 7, 8), Fork(340, 7, 9)];
        assert_eq!(placed(&sources), [(0, 40, true), (0, 0, true)]);
    }

    #[test]
    fn an_offset_carries_the_sources_linked_to_it() {
        let perf = Source { offset_ns: Some(7), ..perf_with_wall_clock() };
        let sources =
            [source(Recorder::Ftrace, Clock::Local, 0, 900), perf, source(Recorder::Other, Clock::Utc, 5110, 5150)];
        assert_eq!(placed(&sources), [(0, 0, true), (0, 7, true), (0, -4993, true)]);
    }

    #[test]
    fn the_order_of_sources_changes_nothing() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..300 {
            let mut sources: Vec<Source> = (0..random.i64(1..7))
                .map(|id| {
                    let recorder = random.choice([Recorder::Ftrace, Recorder::Perf, Recorder::Other]).unwrap();
                    let clock = random.choice([Clock::Local, Clock::MonoRaw, Clock::Utc, Clock::Unknown]).unwrap();
                    let start = random.i64(0..300);
                    let mut made = source(recorder, clock, start, start + 100);
                    made.recording.host = random.choice([None, None, Some("a"), Some("b")]).unwrap().map(String::from);
                    made.offset_ns = (random.u8(..5) == 0).then(|| random.i64(-50..50));
                    if random.bool() {
                        made.recording.anchors.push(Anchor {
                            ts: 0,
                            clock: Clock::Utc,
                            reading: random.i64(0..99),
                            error_ns: 1,
                        });
                    }
                    Source { id, content_hash: id.to_string(), ..made }
                })
                .collect();
            let expected = align(&sources).unwrap();
            random.shuffle(&mut sources);
            for (source, placement) in sources.iter().zip(align(&sources).unwrap()) {
                assert_eq!(placement, expected[source.id as usize]);
            }
        }
    }
}
