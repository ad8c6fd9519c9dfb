//! What the GPU drivers' tracepoints say. Fields go by name, since each kernel has its own set.

use tracelake_schema::Value;

use crate::kernel::Field;

/// By i915's old `ring` number.
const RINGS: [&str; 5] = ["render", "copy", "video", "video 1", "video enhance"];
const I915_CLASSES: [&str; 5] = ["render", "copy", "video", "video enhance", "compute"];
const XE_CLASSES: [&str; 6] = ["render", "video", "video enhance", "copy", "other", "compute"];
/// The instance of a load-balanced engine, before it is placed.
const VIRTUAL_INSTANCE: i64 = 65534;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    Add,
    In,
    Out,
    Notify,
    WaitBegin,
    WaitEnd,
    /// The request is over, perhaps since long ago.
    Over,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stage {
    Queued,
    Run,
    Done,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Family {
    Amdgpu,
    Scheduler,
    Xe,
}

#[derive(Clone, Copy)]
pub(crate) enum GpuKind {
    Request(Step),
    Job(Family, Stage),
    Signaled,
    FenceWait { begins: bool },
    XeQueue,
    IntelFrequency,
    AndroidFrequency,
}

#[derive(Debug)]
pub(crate) enum GpuEvent {
    Request(RequestEvent),
    Job(JobEvent),
    Signaled { fence_context: i64, seqno: i64 },
    FenceWait { begins: bool },
    Queue { key: String, engine: String },
    Frequency { device: i64, mhz: f64 },
}

/// Of i915.
#[derive(Debug)]
pub(crate) struct RequestEvent {
    pub step: Step,
    pub device: i64,
    pub engine: String,
    pub fence_context: i64,
    pub seqno: i64,
    /// Its number on the engine, once it has one.
    pub global: Option<i64>,
    pub completed: bool,
}

/// Of a driver that uses the DRM scheduler.
#[derive(Debug)]
pub(crate) struct JobEvent {
    pub family: Family,
    pub stage: Stage,
    pub key: String,
    /// The key under which it will be done, if that is another.
    pub done_key: Option<String>,
    pub device: String,
    /// For xe, the key of its queue.
    pub engine: String,
    pub fence_context: Option<i64>,
}

pub(super) fn fence_key(context: i64, seqno: i64) -> String {
    format!("{context}:{seqno}")
}

impl GpuKind {
    pub fn of(event: &str) -> Option<GpuKind> {
        if let Some(step) = event.strip_prefix("i915_request_").or_else(|| event.strip_prefix("i915_gem_request_")) {
            return Some(GpuKind::Request(match step {
                "add" => Step::Add,
                "in" => Step::In,
                "out" => Step::Out,
                "wait_begin" => Step::WaitBegin,
                "wait_end" => Step::WaitEnd,
                "retire" | "complete" | "notify" => Step::Over,
                _ => Step::Other,
            }));
        }
        Some(match event {
            "intel_engine_notify" => GpuKind::Request(Step::Notify),
            "amdgpu_cs_ioctl" => GpuKind::Job(Family::Amdgpu, Stage::Queued),
            "amdgpu_sched_run_job" => GpuKind::Job(Family::Amdgpu, Stage::Run),
            "drm_sched_job" | "drm_sched_job_queue" => GpuKind::Job(Family::Scheduler, Stage::Queued),
            "drm_run_job" | "drm_sched_job_run" => GpuKind::Job(Family::Scheduler, Stage::Run),
            "drm_sched_process_job" | "drm_sched_job_done" => GpuKind::Job(Family::Scheduler, Stage::Done),
            "xe_sched_job_exec" => GpuKind::Job(Family::Xe, Stage::Queued),
            "xe_sched_job_run" => GpuKind::Job(Family::Xe, Stage::Run),
            "xe_hw_fence_signal" => GpuKind::Job(Family::Xe, Stage::Done),
            "dma_fence_signaled" | "fence_signaled" => GpuKind::Signaled,
            "dma_fence_wait_start" => GpuKind::FenceWait { begins: true },
            "dma_fence_wait_end" => GpuKind::FenceWait { begins: false },
            "intel_gpu_freq_change" => GpuKind::IntelFrequency,
            "gpu_frequency" => GpuKind::AndroidFrequency,
            _ if event.starts_with("xe_exec_queue_") => GpuKind::XeQueue,
            _ => return None,
        })
    }

    /// None if a field that the tracker needs is missing.
    pub fn read(self, fields: &[Field<'_>]) -> Option<GpuEvent> {
        let fields = Fields(fields);
        Some(match self {
            GpuKind::Request(step) => GpuEvent::Request(fields.request(step)?),
            GpuKind::Job(family, stage) => GpuEvent::Job(fields.job(family, stage)?),
            GpuKind::Signaled => {
                GpuEvent::Signaled { fence_context: fields.int("context")?, seqno: fields.int("seqno")? }
            }
            GpuKind::FenceWait { begins } => GpuEvent::FenceWait { begins },
            GpuKind::XeQueue => GpuEvent::Queue { key: fields.xe_queue()?, engine: fields.xe_engine()? },
            GpuKind::IntelFrequency => {
                GpuEvent::Frequency { device: 0, mhz: fields.int("new_freq").or(fields.int("freq"))? as f64 }
            }
            GpuKind::AndroidFrequency => {
                let khz = fields.int("state").or_else(|| fields.word("gpu_freq")?.trim_end_matches("Khz").parse().ok());
                GpuEvent::Frequency { device: fields.int("gpu_id").unwrap_or(0), mhz: khz? as f64 / 1e3 }
            }
        })
    }
}

struct Fields<'a>(&'a [Field<'a>]);

impl<'a> Fields<'a> {
    fn get(&self, name: &str) -> Option<Value<'a>> {
        self.0.iter().find(|(key, _)| *key == name).map(|(_, value)| *value)
    }

    fn int(&self, name: &str) -> Option<i64> {
        if let Value::Int(number) = self.get(name)? { Some(number) } else { None }
    }

    /// In text, a value runs on through any words that are no `key=value`.
    fn word(&self, name: &str) -> Option<String> {
        self.get(name)?.to_string().split([',', ' ']).next().map(str::to_owned)
    }

    fn request(&self, step: Step) -> Option<RequestEvent> {
        let printed = self.word("engine").and_then(|engine| {
            let (class, instance) = engine.split_once(':')?;
            Some((class.parse().ok()?, instance.parse().ok()?))
        });
        let (number, engine) = match printed.or(self.int("class").zip(self.int("instance"))) {
            Some((class, 0 | VIRTUAL_INSTANCE)) => (class, named(&I915_CLASSES, class)),
            Some((class, instance)) => (class, format!("{} {instance}", named(&I915_CLASSES, class))),
            None => self.int("ring").map(|ring| (ring, named(&RINGS, ring)))?,
        };
        Some(RequestEvent {
            step,
            device: self.int("dev").unwrap_or(0),
            engine,
            // The oldest kernels number requests by ring.
            fence_context: self.int("ctx").unwrap_or(!number),
            seqno: self.int("seqno")?,
            global: self.int("global").or(self.int("global_seqno")).filter(|global| *global != 0),
            completed: self.int("completed") != Some(0),
        })
    }

    fn job(&self, family: Family, stage: Stage) -> Option<JobEvent> {
        let pair = |context, seqno| Some(fence_key(self.int(context)?, self.int(seqno)?));
        let fence =
            pair("context", "seqno").or_else(|| pair("fence_context", "fence_seqno")).or_else(|| self.word("fence"));
        let device = self.word("dev").unwrap_or_else(|| "0".to_owned());
        let (key, done_key, engine) = match (family, stage) {
            (_, Stage::Done) => (fence?, None, String::new()),
            (Family::Xe, _) => (format!("{} {}", self.xe_queue()?, self.int("seqno")?), fence, self.xe_queue()?),
            _ => (fence?, None, self.word("timeline").or_else(|| self.word("ring")).or_else(|| self.word("name"))?),
        };
        let fence_context = key.split_once(':').and_then(|(context, _)| context.parse().ok());
        let fence_context = fence_context.filter(|_| family != Family::Xe);
        Some(JobEvent { family, stage, key, done_key, device, engine, fence_context })
    }

    fn xe_queue(&self) -> Option<String> {
        Some(format!("{} queue {}", self.word("dev").unwrap_or_default(), self.int("guc_id")?))
    }

    /// Text has `dev=0000:03:00.0, CLASS:0xMASK`.
    fn xe_engine(&self) -> Option<String> {
        let printed = || self.get("dev")?.to_string().split_once(", ")?.1.split_once(':')?.0.parse().ok();
        Some(named(&XE_CLASSES, self.int("class").or_else(printed)?))
    }
}

fn named(names: &[&str], number: i64) -> String {
    names.get(number as usize).map_or_else(|| format!("engine {number}"), |name| (*name).to_owned())
}
