//! GPU work from kernel tracepoints. Every figure is known by construction.

use crate::support::text::event;
use crate::support::{Lake, assert_says};

fn trace(lines: &[(i64, i32, String)]) -> Lake {
    Lake::with(lines.iter().map(|(us, tid, text)| event(*us, 0, *tid, text)).collect::<String>())
}

fn request(step: &str, context: i64, seqno: i64, more: &str) -> String {
    format!("i915_request_{step}: dev=0, engine=2:1, ctx={context}, seqno={seqno}{more}")
}

/// Start and length in microseconds from the first submission, and the owner.
const TASKS: &str = "SELECT (ts - (SELECT min(submit_ts) FROM gpu_tasks)) / 1000, dur / 1000, tid, measured FROM gpu_tasks ORDER BY 1, 2";

#[test]
fn an_out_closes_merged_requests_and_time_behind_another_context_is_not_charged() {
    let lake = trace(&[
        (0, 7, request("add", 1, 1, "")),
        (1, 7, request("add", 1, 2, "")),
        (2, 8, request("add", 2, 1, "")),
        (10, 9, request("in", 1, 2, ", prio=0, port=0")),
        (11, 9, request("in", 2, 1, ", prio=0, port=1")),
        (100, 9, request("out", 1, 2, ", completed?=1")),
        (130, 9, request("out", 2, 1, ", completed?=0")),
        (200, 9, request("in", 2, 1, ", prio=0, port=0")),
        (250, 9, request("out", 2, 1, ", completed?=1")),
    ]);
    assert_eq!(lake.sql(TASKS), "10, 90, 7, true; 100, 0, 7, true; 100, 30, 8, true; 200, 50, 8, true");
    assert_eq!(lake.sql("SELECT engine, busy_ns, max_depth FROM gpu_engines"), "video 1, 170000, 3");
    assert_eq!(lake.sql("SELECT from_depth, total_ns FROM gpu_queue_histogram"), "1, 151000; 2, 99000");
    assert_eq!(lake.sql("SELECT pid, gpu_busy_ns FROM gpu_processes"), "7, 90000; 8, 80000");
}

#[test]
fn a_stock_kernel_gives_an_upper_bound_that_does_not_wait_for_the_lazy_retire() {
    let lake = trace(&[
        (0, 7, request("add", 1, 1, "")),
        (40, 0, "dma_fence_signaled: driver=0000:00:02.0 timeline=signaled context=1 seqno=1".into()),
        (100, 7, request("add", 1, 2, "")),
        (110, 7, request("wait_begin", 1, 2, ", flags=0x1")),
        (150, 7, request("wait_end", 1, 2, "")),
        (200, 7, "i915_gem_request_add: dev=0, ring=0, ctx=5, seqno=1, global=0".into()),
        (230, 0, "intel_engine_notify: dev=0, ring=0, seqno=77, waiters=1".into()),
        (240, 0, "intel_gpu_freq_change: new_freq=350".into()),
        (9000, 9, "i915_gem_request_retire: dev=0, ring=0, ctx=5, seqno=1, global=76".into()),
        (9001, 9, request("retire", 1, 2, "")),
    ]);
    assert_eq!(lake.sql(TASKS), "0, 40, 7, false; 100, 50, 7, false; 200, 30, 7, false");
    assert_eq!(lake.sql("SELECT name, dur FROM tasks WHERE role = 'wait'"), "i915_request_wait, 40000");
    assert_eq!(lake.sql("SELECT mean, unit FROM gpu_counters"), "350.0, MHz");
    for report in ["gpu-hotspots", "cpugpu-concurrency"] {
        assert_says(&lake.report(report), &["at most"]);
    }
}

#[test]
fn a_job_in_both_of_amdgpus_families_counts_once() {
    let amd = |event: &str, seqno: i64| {
        format!("{event}: sched_job={seqno}, timeline=gfx, context=105, seqno={seqno}, ring_name=gfx, num_ibs=1")
    };
    let scheduler = |event: &str, id: i64| {
        format!("{event}: entity=00000000aa11, id={id}, fence=00000000bb2{id}, ring=gfx, job count:0, hw job count:1")
    };
    let mut lines = Vec::new();
    for (id, us, done) in [(1, 0, 100), (2, 20, 160)] {
        lines.extend([
            (us, 7, amd("amdgpu_cs_ioctl", id)),
            (us, 7, scheduler("drm_sched_job", id)),
            (us + 10, 9, scheduler("drm_run_job", id)),
            (us + 10, 9, amd("amdgpu_sched_run_job", id)),
            (us + 11, 9, format!("dma_fence_signaled: driver=drm_sched timeline=gfx context=104 seqno={id}")),
            (done, 0, format!("drm_sched_process_job: fence=00000000bb2{id} signaled")),
            (done, 0, format!("dma_fence_signaled: driver=drm_sched timeline=gfx context=105 seqno={id}")),
        ]);
    }
    lines.sort_by_key(|line| line.0);
    for left_out in ["nothing", "amdgpu_", "drm_sched_process", "dma_fence"] {
        let kept: Vec<_> = lines.iter().filter(|line| !line.2.starts_with(left_out)).cloned().collect();
        assert_eq!(trace(&kept).sql(TASKS), "10, 90, 7, true; 100, 60, 7, true", "without {left_out}");
    }
}

#[test]
fn xe_and_the_newer_scheduler_name_their_device_and_engine() {
    let xe = |event: &str| {
        format!("xe_sched_job_{event}: dev=0000:03:00.0, fence=00000000cc33, seqno=5, lrc_seqno=5, guc_id=2, flags=0x0")
    };
    let job = |event: &str| {
        format!(
            "drm_sched_job_{event}: dev=0000:04:00.0, fence=105:7, ring=gfx_0.0.0, job count:0, hw job count:1, client_id:12"
        )
    };
    let lake = trace(&[
        (
            0,
            7,
            "xe_exec_queue_create: dev=0000:03:00.0, 3:0x1, gt=0, width=1, guc_id=2, guc_state=0x0, flags=0x0".into(),
        ),
        (10, 7, xe("exec")),
        (20, 9, xe("run")),
        (50, 0, "xe_hw_fence_signal: dev=0000:03:00.0, ctx=0x0000000000000009, fence=00000000cc33, seqno=5".into()),
        (60, 8, job("queue")),
        (70, 9, job("run")),
        (75, 0, "drm_sched_job_done: fence=105:7 signaled".into()),
    ]);
    assert_eq!(lake.sql(TASKS), "10, 30, 7, false; 60, 5, 8, true");
    assert_eq!(lake.sql("SELECT device, engine FROM gpu_engines"), "0000:03:00.0, copy; 0000:04:00.0, gfx_0.0.0");
}

#[test]
fn whatever_the_overlap_in_the_ports_owners_share_exactly_the_busy_time() {
    let mut random = fastrand::Rng::with_seed(5);
    let (mut lines, mut busy, mut last_out, mut now) = (Vec::new(), 0, 0, 0);
    for seqno in 1..300 {
        now += random.i64(1..40);
        let (context, start) = (random.i64(1..4), now.max(last_out));
        last_out = start + random.i64(1..30);
        busy += last_out - start;
        lines.push((now, context as i32, request("add", context, seqno, "")));
        lines.push((now, 9, request("in", context, seqno, "")));
        lines.push((last_out, 9, request("out", context, seqno, ", completed?=1")));
    }
    lines.sort_by_key(|line| line.0);
    let lake = trace(&lines);
    assert_eq!(lake.number("SELECT busy_ns FROM gpu_engines"), busy * 1000);
    assert_eq!(lake.number("SELECT sum(busy_ns) FROM gpu_owners"), busy * 1000);
}
