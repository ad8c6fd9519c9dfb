//! The life of each process and thread, replayed from the records that are not samples.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use tracelake_schema::tables::Thread;
use tracelake_schema::{Clock, Fork, Recording, Rows};

use super::address_space::{SpaceId, Spaces, Target};
use super::records::{Mmap, Sideband};
use super::scan::Scan;
use crate::symbols::{Finder, Modules};

/// What perf calls the child that it has forked to run the workload.
const LAUNCHER: &str = "perf-exec";

/// Values with the time from which each held, oldest first.
type Changes<T> = Vec<(i64, T)>;

fn at<T>(changes: Option<&Changes<T>>, ts: i64) -> Option<&T> {
    changes?[..changes?.partition_point(|(since, _)| *since <= ts)].last().map(|(_, value)| value)
}

pub(super) struct History {
    pub modules: Modules,
    spaces: Spaces,
    pub kernel: SpaceId,
    by_pid: HashMap<i32, Changes<SpaceId>>,
    /// By the module of a process's anonymous memory, the code that its jitdump puts there.
    generated: HashMap<u32, SpaceId>,
    generated_by_pid: HashMap<i32, SpaceId>,
    /// Code times in a jitdump are on CLOCK_MONOTONIC. On any other clock, the last code counts.
    is_on_jit_clock: bool,
    names: HashMap<i32, Changes<String>>,
    /// By process and thread, the last name.
    threads: BTreeMap<(i32, i32), Option<String>>,
    launched: HashSet<i32>,
}

impl History {
    pub fn replay(
        mut sideband: Vec<(i64, Sideband)>,
        scan: &Scan,
        finder: &Finder<'_>,
        target: Option<i32>,
        recording: &mut Recording,
    ) -> History {
        let mut spaces = Spaces::default();
        let mut history = History {
            modules: Modules::new(scan.features.build_ids.clone(), scan.features.kallsyms.clone()),
            kernel: spaces.create(None),
            spaces,
            by_pid: HashMap::default(),
            generated: HashMap::default(),
            generated_by_pid: HashMap::default(),
            is_on_jit_clock: scan.events.clock() == Clock::Mono,
            names: HashMap::from_iter([(0, vec![(i64::MIN, "swapper".to_owned())])]),
            threads: BTreeMap::new(),
            launched: target.into_iter().collect(),
        };
        sideband.sort_by_key(|(ts, _)| *ts);
        for (ts, record) in sideband {
            match record {
                Sideband::Mmap(mmap) => history.map(ts, *mmap, finder),
                Sideband::Comm { pid, tid, name, is_exec } => {
                    if is_exec {
                        history.begin_process(pid, ts, None);
                    }
                    if name == LAUNCHER {
                        history.launched.insert(pid);
                    }
                    history.rename((pid, tid), ts, Some(name));
                }
                Sideband::Fork { parent, child, is_real } => {
                    if child.0 != parent.0 {
                        // Where perf lists what was running already, it lists the mappings too.
                        history.begin_process(child.0, ts, history.space(parent.0, ts).filter(|_| is_real && ts > 0));
                        if history.launched.contains(&parent.0) {
                            history.launched.insert(child.0);
                        }
                    }
                    history.rename(child, ts, history.name(parent.1, ts).map(str::to_owned));
                    if is_real && ts > 0 {
                        recording.note_fork(Fork(ts, parent.1.into(), child.1.into()));
                    }
                }
            }
        }
        history
    }

    fn begin_process(&mut self, pid: i32, ts: i64, parent: Option<SpaceId>) -> SpaceId {
        let space = self.spaces.create(parent.map(|parent| (parent, ts)));
        self.by_pid.entry(pid).or_default().push((ts, space));
        space
    }

    fn rename(&mut self, thread: (i32, i32), ts: i64, name: Option<String>) {
        self.names.entry(thread.1).or_default().extend(name.clone().map(|name| (ts, name)));
        self.threads.insert(thread, name);
    }

    fn map(&mut self, ts: i64, Mmap { pid, in_kernel, start, length, file_offset, file }: Mmap, finder: &Finder<'_>) {
        let range = start..start.saturating_add(length);
        if in_kernel {
            let module = self.modules.in_kernel(&file.path, file_offset);
            // The modules that load while perf runs are reported late, if at all.
            return self.spaces.map(self.kernel, i64::MIN, range, Target { module, bias: 0 });
        }
        let space = self.space(pid, ts).unwrap_or_else(|| self.begin_process(pid, ts, None));
        if let Some((module, loads)) = self.modules.read_jitdump(&file.path, finder) {
            let generated = self.spaces.create(None);
            self.generated.insert(self.modules.anonymous(pid), generated);
            self.generated_by_pid.insert(pid, generated);
            for load in loads {
                let target = Target { module, bias: load.offset.wrapping_sub(load.addresses.start) };
                self.spaces.map(generated, load.ts, load.addresses, target);
            }
        }
        let target = match file.is_anonymous() {
            true => Target { module: self.modules.anonymous(pid), bias: 0 },
            false => Target { module: self.modules.file(file), bias: file_offset.wrapping_sub(start) },
        };
        self.spaces.map(space, ts, range, target);
    }

    pub fn space(&self, pid: i32, ts: i64) -> Option<SpaceId> {
        at(self.by_pid.get(&pid), ts).copied()
    }

    pub fn name(&self, tid: i32, ts: i64) -> Option<&str> {
        at(self.names.get(&tid), ts).map(String::as_str)
    }

    pub fn find(&self, space: SpaceId, address: u64, ts: i64) -> Option<Target> {
        let target = self.spaces.find(space, address, ts)?;
        let code = self
            .generated
            .get(&target.module)
            .and_then(|&generated| self.spaces.find(generated, address, self.on_jit_clock(ts)));
        code.or(Some(target))
    }

    /// Equal for two moments at which `find` gives the same answers in this process.
    pub fn version(&self, pid: i32, space: SpaceId, ts: i64) -> usize {
        let generated = self
            .generated_by_pid
            .get(&pid)
            .map_or(0, |&generated| self.spaces.version(generated, self.on_jit_clock(ts)));
        self.spaces.version(space, ts) + generated
    }

    fn on_jit_clock(&self, ts: i64) -> i64 {
        if self.is_on_jit_clock { ts } else { i64::MAX }
    }

    /// perf lists every process only when it records the whole system.
    pub fn knows_init(&self) -> bool {
        self.names.contains_key(&1)
    }

    pub fn write_threads(&self, is_system_wide: bool, rows: &mut Rows) {
        for (&(pid, tid), name) in self.threads.iter().filter(|((_, tid), _)| *tid > 0) {
            rows.push(Thread {
                pid: Some(pid.into()),
                tid: tid.into(),
                process: self.threads.get(&(pid, pid)).and_then(Option::as_deref),
                thread: name.as_deref(),
                leader: pid.into(),
                target: !is_system_wide || self.launched.contains(&pid),
            });
        }
    }
}
