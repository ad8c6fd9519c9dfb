//! The threads that ran tasks, and their names. Device rows have names too, but are not threads.

use std::collections::BTreeSet;

use foldhash::HashMap;
use tracelake_schema::Rows;
use tracelake_schema::tables::Thread;

#[derive(Default)]
pub(super) struct Threads {
    seen: BTreeSet<(i64, i64)>,
    processes: HashMap<i64, String>,
    names: HashMap<(i64, i64), String>,
}

impl Threads {
    pub fn saw(&mut self, pid: i64, tid: i64) {
        self.seen.insert((pid, tid));
    }

    pub fn name_process(&mut self, pid: i64, name: &str) {
        self.processes.insert(pid, name.to_owned());
    }

    pub fn name_thread(&mut self, pid: i64, tid: i64, name: &str) {
        self.names.insert((pid, tid), name.to_owned());
    }

    pub fn absorb(&mut self, later: Threads) {
        self.seen.extend(later.seen);
        self.processes.extend(later.processes);
        self.names.extend(later.names);
    }

    pub fn write(&self, rows: &mut Rows) {
        for &(pid, tid) in &self.seen {
            let (process, thread) =
                (self.processes.get(&pid).map(String::as_str), self.names.get(&(pid, tid)).map(String::as_str));
            rows.push(Thread { pid: Some(pid), tid, process, thread, leader: pid, target: false });
        }
    }
}
