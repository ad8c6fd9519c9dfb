//! Ties device work to the call that launched it. Either may come first in the file.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;
use tracelake_schema::Rows;
use tracelake_schema::tables::GpuTask;

use crate::recent::Recent;

/// How far apart, in calls or in tasks, a launch and its work may be written.
const WINDOW: usize = 400_000;

#[derive(Clone, Copy)]
pub(super) struct Launch {
    pub ts: i64,
    pub pid: i64,
    pub tid: i64,
}

/// The Intercept Layer's steps before a command runs.
pub(super) enum Stage {
    Queued(i64),
    Handed(i64),
}

/// Begins the `device` of work that states only its queue. If no metadata places the queue, it is on the first device.
pub(super) const QUEUE_KEY: &str = "queue ";
const FIRST_DEVICE: &str = "0.0";

pub(super) struct GpuWork {
    pub ts: i64,
    pub dur: i64,
    pub device: Arc<str>,
    pub engine: Arc<str>,
    pub kind: &'static str,
    pub name: Arc<str>,
    pub work_size: Option<Arc<str>>,
    pub bytes: Option<i64>,
    pub correlation: Option<i64>,
}

pub(super) struct Launches {
    /// A launch stays after use, since one call can launch a whole graph.
    known: Recent<i64, Launch>,
    queued: Recent<i64, i64>,
    handed: Recent<i64, i64>,
    waiting: VecDeque<GpuWork>,
    /// The names that metadata gives to the work's `device` and `engine`.
    pub devices: HashMap<String, String>,
    pub engines: HashMap<String, String>,
    pub saw_gpu_work: bool,
}

impl Default for Launches {
    fn default() -> Launches {
        Launches {
            known: Recent::new(WINDOW),
            queued: Recent::new(WINDOW),
            handed: Recent::new(WINDOW),
            waiting: VecDeque::new(),
            devices: HashMap::default(),
            engines: HashMap::default(),
            saw_gpu_work: false,
        }
    }
}

impl Launches {
    pub fn add(
        &mut self,
        launches: Vec<(i64, Launch)>,
        stages: Vec<(i64, Stage)>,
        work: Vec<GpuWork>,
        rows: &mut Rows,
    ) {
        for (correlation, stage) in stages {
            match stage {
                Stage::Queued(ts) => self.queued.insert(correlation, ts),
                Stage::Handed(ts) => self.handed.insert(correlation, ts),
            }
        }
        launches.into_iter().for_each(|(correlation, launch)| self.known.insert(correlation, launch));
        self.saw_gpu_work |= !work.is_empty();
        self.waiting.extend(work);
        self.write_all_but(WINDOW, rows);
    }

    pub fn finish(&mut self, rows: &mut Rows) {
        self.write_all_but(0, rows);
    }

    /// Writes work in its order, as far as launches are known or more than `keep` tasks wait.
    fn write_all_but(&mut self, keep: usize, rows: &mut Rows) {
        while let Some(work) = self.waiting.front() {
            let launch = work.correlation.map(|correlation| self.known.get(&correlation));
            if matches!(launch, Some(None)) && self.waiting.len() <= keep {
                break;
            }
            let launch = launch.flatten();
            let stage = |stage: &Recent<i64, i64>| stage.get(&work.correlation?).copied();
            let unplaced = if work.device.starts_with(QUEUE_KEY) { FIRST_DEVICE } else { &work.device };
            rows.push(GpuTask {
                ts: work.ts,
                dur: work.dur,
                submit_ts: stage(&self.queued).or(launch.map(|launch| launch.ts)),
                handed_ts: stage(&self.handed),
                device: self.devices.get(&*work.device).map_or(unplaced, String::as_str),
                engine: self.engines.get(&*work.engine).map_or(&work.engine, String::as_str),
                kind: work.kind,
                name: &work.name,
                work_size: work.work_size.as_deref(),
                bytes: work.bytes,
                pid: launch.map(|launch| launch.pid),
                tid: launch.map(|launch| launch.tid),
                measured: true,
            });
            self.waiting.pop_front();
        }
    }
}
