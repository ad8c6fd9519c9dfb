//! Jobs of amdgpu, xe and other drivers on the DRM scheduler: queued, run, done.

use foldhash::HashMap;
use tracelake_schema::Rows;
use tracelake_schema::tables::GpuTask;

use super::Owner;
use super::event::{Family, JobEvent, Stage};
use crate::kernel::signal::Context;
use crate::recent::Recent;

/// Far more jobs than drivers keep in flight.
const WINDOW: usize = 100_000;

pub(super) struct Jobs {
    queued: Recent<String, Owner>,
    running: Recent<String, Running>,
    /// By device and engine.
    last_done: HashMap<(String, String), i64>,
    /// amdgpu reports each job in two families of events. For each ring, the one that counts.
    counted: HashMap<String, Family>,
    queue_engines: HashMap<String, String>,
    open: u64,
    pub unpaired: u64,
}

struct Running {
    ts: i64,
    owner: Option<Owner>,
    job: JobEvent,
}

impl Default for Jobs {
    fn default() -> Jobs {
        Jobs {
            queued: Recent::new(WINDOW),
            running: Recent::new(WINDOW),
            last_done: HashMap::default(),
            counted: HashMap::default(),
            queue_engines: HashMap::default(),
            open: 0,
            unpaired: 0,
        }
    }
}

impl Jobs {
    pub fn name_queue(&mut self, key: String, engine: String) {
        self.queue_engines.insert(key, engine);
    }

    pub fn feed(&mut self, context: &Context, job: JobEvent, rows: &mut Rows) {
        match job.stage {
            Stage::Queued => self.queued.insert(job.key, Owner::of(context)),
            Stage::Run => {
                let (owner, key) = (self.queued.remove(&job.key), job.done_key.as_ref().unwrap_or(&job.key).clone());
                // Newer kernels give both families one key. A pointer, though, may be another job's by now.
                if self.running.get(&key).is_none_or(|running| running.job.family == job.family) {
                    self.open += 1;
                    self.running.insert(key, Running { ts: context.ts, owner, job });
                }
            }
            Stage::Done => self.done(context.ts, &job.key, rows),
        }
    }

    pub fn done(&mut self, end: i64, key: &String, rows: &mut Rows) {
        let Some(Running { ts: run_ts, owner, job }) = self.running.remove(key) else { return };
        self.open -= 1;
        if *self.counted.entry(job.engine.clone()).or_insert(job.family) != job.family {
            return;
        }
        let engine = self.queue_engines.get(&job.engine).unwrap_or(&job.engine);
        // A ring works on one job at a time. xe's firmware starts jobs when it likes.
        let measured = job.family != Family::Xe;
        let before = self.last_done.insert((job.device.clone(), engine.clone()), end).filter(|_| measured);
        let ts = run_ts.max(before.unwrap_or(run_ts)).min(end);
        rows.push(GpuTask {
            ts,
            dur: end.saturating_sub(ts),
            submit_ts: owner.map(|owner| owner.ts),
            handed_ts: Some(run_ts),
            device: &job.device,
            engine,
            kind: "packet",
            name: &job.fence_context.map_or_else(|| engine.clone(), |context| format!("{engine}, context {context}")),
            pid: owner.and_then(|owner| owner.pid),
            tid: owner.map(|owner| owner.tid),
            measured,
            ..GpuTask::default()
        });
    }

    pub fn forget(&mut self) {
        self.unpaired += std::mem::take(&mut self.open);
        self.queued.clear();
        self.running.clear();
    }
}
