//! Gathers the tasks and frames of a chunk by thread. A thread's times rise steadily, so they then take a fifth less room.

use foldhash::HashMap;
use tracelake_schema::Rows;
use tracelake_schema::tables::Task;

pub(super) struct Interval<'a> {
    pub name: &'a str,
    pub ts: i64,
    pub dur: i64,
}

/// Process and thread.
pub(super) type Owner = (Option<i64>, Option<i64>);

#[derive(Default)]
pub(super) struct ByOwner<'a> {
    groups: Vec<(Owner, Vec<Interval<'a>>)>,
    places: HashMap<Owner, usize>,
    /// By the low bits of the thread, the group that was last right. It spares nearly all hashing.
    guesses: [[usize; 16]; 16],
}

impl<'a> ByOwner<'a> {
    #[inline(always)]
    pub fn push(&mut self, owner: Owner, interval: Interval<'a>) {
        let guess = &mut self.guesses.as_flattened_mut()[usize::from(owner.1.unwrap_or(0) as u8)];
        if self.groups.get(*guess).is_none_or(|(guessed, _)| *guessed != owner) {
            *guess = *self.places.entry(owner).or_insert_with(|| {
                self.groups.push((owner, Vec::new()));
                self.groups.len() - 1
            });
        }
        self.groups[*guess].1.push(interval);
    }

    /// Returns the threads.
    pub fn write(self, rows: &mut Rows) -> Vec<(Option<i64>, i64)> {
        rows.expect::<Task<'_>>(self.groups.iter().map(|(_, intervals)| intervals.len()).sum());
        let mut threads = Vec::new();
        for ((pid, tid), intervals) in self.groups {
            threads.extend(tid.map(|tid| (pid, tid)));
            for Interval { name, ts, dur } in intervals {
                let (domain, kind) = if tid.is_some() { (None, "task") } else { (Some(name), "frame") };
                rows.push(Task { ts, dur, pid, tid, domain, name, kind, role: "annotation", job: None });
            }
        }
        threads
    }
}
