//! The GPU tracker: turns the tracepoints of every driver into `gpu_tasks`.

mod event;
mod jobs;
mod requests;

use foldhash::HashMap;
use tracelake_schema::Rows;
use tracelake_schema::tables::{Counter, Task};

pub(super) use self::event::{GpuEvent, GpuKind};
use self::jobs::Jobs;
use self::requests::Requests;
use super::signal::Context;

#[derive(Default)]
pub(super) struct Gpu {
    requests: Requests,
    jobs: Jobs,
    waits: HashMap<(i32, &'static str), i64>,
    unpaired_waits: u64,
    pub is_recorded: bool,
}

impl Gpu {
    pub fn feed(&mut self, context: &Context, event: GpuEvent, rows: &mut Rows) {
        self.is_recorded |= matches!(event, GpuEvent::Request(_) | GpuEvent::Job(_));
        match event {
            GpuEvent::Request(request) => {
                match request.step {
                    event::Step::WaitBegin => self.wait(context, "i915_request_wait", true, rows),
                    event::Step::WaitEnd => self.wait(context, "i915_request_wait", false, rows),
                    _ => {}
                }
                self.requests.feed(context, request, rows);
            }
            GpuEvent::Job(job) => self.jobs.feed(context, job, rows),
            GpuEvent::Signaled { fence_context, seqno } => {
                self.requests.signaled(context.ts, fence_context, seqno);
                self.jobs.done(context.ts, &event::fence_key(fence_context, seqno), rows);
            }
            GpuEvent::FenceWait { begins } => self.wait(context, "dma_fence_wait", begins, rows),
            GpuEvent::Queue { key, engine } => self.jobs.name_queue(key, engine),
            GpuEvent::Frequency { device, mhz } => rows.push(Counter {
                ts: context.ts,
                name: "frequency actual",
                scope: Some(&format!("gpu{device}")),
                value: mhz,
                unit: Some("MHz"),
                kind: "level",
                ..Counter::default()
            }),
        }
    }

    fn wait(&mut self, context: &Context, name: &'static str, begins: bool, rows: &mut Rows) {
        let began = self.waits.remove(&(context.tid, name));
        self.unpaired_waits += u64::from(begins == began.is_some());
        if begins {
            self.waits.insert((context.tid, name), context.ts);
        } else if let Some(ts) = began {
            let (pid, tid) = (context.pid.map(i64::from), Some(context.tid.into()));
            let dur = context.ts.saturating_sub(ts).max(0);
            rows.push(Task { ts, dur, pid, tid, domain: Some("drm"), name, kind: "task", role: "wait", job: None });
        }
    }

    /// Writes the work whose end is known, and drops the rest.
    pub fn forget(&mut self, rows: &mut Rows) {
        self.requests.forget(rows);
        self.jobs.forget();
        self.unpaired_waits += self.waits.drain().count() as u64;
    }

    pub fn unpaired(&self) -> u64 {
        self.requests.unpaired + self.jobs.unpaired + self.unpaired_waits
    }
}

/// The thread that handed work to the driver, and when.
#[derive(Clone, Copy)]
struct Owner {
    ts: i64,
    pid: Option<i64>,
    tid: i64,
}

impl Owner {
    fn of(context: &Context) -> Owner {
        Owner { ts: context.ts, pid: context.pid.map(i64::from), tid: context.tid.into() }
    }
}
