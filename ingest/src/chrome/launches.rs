//! Ties device work to the call that launched it. Either may come first in the file.

use std::collections::VecDeque;
use std::sync::Arc;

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

pub(super) struct GpuWork {
    pub ts: i64,
    pub dur: i64,
    pub device: Arc<str>,
    pub engine: Arc<str>,
    pub kind: &'static str,
    pub name: Arc<str>,
    pub bytes: Option<i64>,
    pub correlation: Option<i64>,
}

pub(super) struct Launches {
    /// A launch stays after use, since one call can launch a whole graph.
    known: Recent<i64, Launch>,
    waiting: VecDeque<GpuWork>,
    pub saw_gpu_work: bool,
}

impl Default for Launches {
    fn default() -> Launches {
        Launches { known: Recent::new(WINDOW), waiting: VecDeque::new(), saw_gpu_work: false }
    }
}

impl Launches {
    pub fn add(&mut self, launches: Vec<(i64, Launch)>, work: Vec<GpuWork>, rows: &mut Rows) {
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
            rows.push(GpuTask {
                ts: work.ts,
                dur: work.dur,
                submit_ts: launch.map(|launch| launch.ts),
                device: &work.device,
                engine: &work.engine,
                kind: work.kind,
                name: &work.name,
                bytes: work.bytes,
                pid: launch.map(|launch| launch.pid),
                tid: launch.map(|launch| launch.tid),
                measured: true,
            });
            self.waiting.pop_front();
        }
    }
}
