//! Thread names, and which threads belong together.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use tracelake_schema::Rows;
use tracelake_schema::tables::Thread;

use super::signal::Context;
use crate::chunks::is_same;

#[derive(Default)]
struct Identity {
    pid: Option<i32>,
    name: String,
    /// When an event's fields gave the name. A name from the line's margin has no time: the
    /// kernel looks it up when the trace is read.
    named_at: Option<i64>,
    /// For a process's first thread: the program's whole name, of which the kernel keeps 15 bytes.
    process: Option<String>,
}

#[derive(Default)]
pub(super) struct Names {
    threads: HashMap<i32, Identity>,
    last_on_cpu: i32,
}

impl Names {
    #[inline]
    pub fn stated(&mut self, tid: i32, name: &str, ts: i64) {
        if tid == 0 {
            return;
        }
        let known = self.threads.entry(tid).or_default();
        if known.named_at <= Some(ts) {
            known.named_at = Some(ts);
            if !is_same(&known.name, name) {
                name.clone_into(&mut known.name);
            }
        }
    }

    #[inline]
    pub fn on_cpu(&mut self, context: &Context, name: Option<&str>) {
        if context.tid == 0 || std::mem::replace(&mut self.last_on_cpu, context.tid) == context.tid {
            return;
        }
        let known = self.threads.entry(context.tid).or_default();
        known.pid = context.pid.or(known.pid);
        if known.name.is_empty() {
            name.unwrap_or_default().clone_into(&mut known.name);
        }
    }

    pub fn listed(&mut self, tid: i32, pid: Option<i32>, name: &str, process: Option<&str>) {
        let known = self.threads.entry(tid).or_default();
        (known.pid, known.process) = (known.pid.or(pid), process.map(str::to_owned));
        if known.name.is_empty() {
            name.clone_into(&mut known.name);
        }
    }

    pub fn absorb(&mut self, other: Names) {
        for (tid, theirs) in other.threads {
            let ours = self.threads.entry(tid).or_default();
            ours.pid = theirs.pid.or(ours.pid);
            if ours.named_at <= theirs.named_at && !theirs.name.is_empty() {
                (ours.name, ours.named_at) = (theirs.name, theirs.named_at);
            }
        }
    }

    pub fn pid(&self, tid: i32) -> Option<i32> {
        self.threads.get(&tid)?.pid
    }

    fn name(&self, tid: i32) -> Option<&str> {
        self.threads.get(&tid).map(|known| known.name.as_str()).filter(|name| !name.is_empty())
    }
}

/// ftrace records process ids only on request. Without them, a thread is taken to be part of
/// the program that forked it, until it runs one of its own.
#[derive(Default)]
pub(super) struct Families {
    leaders: HashMap<i32, i32>,
    /// The threads that descend from the collection's target.
    launched: HashSet<i32>,
}

impl Families {
    pub fn fork(&mut self, parent: i32, child: i32, target: Option<i32>, names: &Names) {
        if self.is_launched(parent, target, names) {
            self.launched.insert(child);
        }
        self.leaders.insert(child, self.leaders.get(&parent).copied().unwrap_or(parent));
    }

    fn is_launched(&self, tid: i32, target: Option<i32>, names: &Names) -> bool {
        target.is_some() && (target == names.pid(tid).or(Some(tid)) || self.launched.contains(&tid))
    }

    pub fn exec(&mut self, tid: i32) {
        self.leaders.insert(tid, tid);
    }

    pub fn write(&self, names: &Names, target: Option<i32>, rows: &mut Rows) {
        /// The parent of all kernel threads, which have nothing else in common.
        const KTHREADD: &str = "kthreadd";
        for (&tid, known) in names.threads.iter().collect::<BTreeMap<_, _>>() {
            let ancestor = self.leaders.get(&tid).copied().filter(|&leader| names.name(leader) != Some(KTHREADD));
            let pid = known.pid.or(ancestor.filter(|&leader| leader == tid));
            let leader = pid.or(ancestor).unwrap_or(tid);
            rows.push(Thread {
                pid: pid.map(i64::from),
                tid: tid.into(),
                process: names.threads.get(&leader).and_then(|first| first.process.as_deref()).or(names.name(leader)),
                thread: names.name(tid),
                leader: leader.into(),
                target: self.is_launched(tid, target, names),
            });
        }
    }
}
