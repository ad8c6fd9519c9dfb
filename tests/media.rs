//! Media tasks and frames. Every figure is known by construction.

use crate::support::text::event;
use crate::support::{Lake, assert_says};

/// A task of the VPL perf log, with what is inside it. Its clock ticks in microseconds.
fn logged(name: &str, from: i64, to: i64, job: i64, inside: &str) -> String {
    let job = if job == 0 { String::new() } else { format!("\tAsync Task ID: {job}") };
    format!("{name}: ENTER\tTimeStamp: {from}\tFreq: 1000\n{inside}{name}: EXIT\tTimeStamp: {to}\tFreq: 1000{job}\n")
}

#[test]
fn a_frames_latency_ends_with_its_last_routine_whatever_the_sync_says() {
    let (first, second) = ((1 << 28) + 1, (1 << 28) + 2);
    let caller = [
        logged("APIImpl_MFXVideoDECODE_DecodeFrameAsync", 1000, 1010, first, ""),
        logged("MFXVideoDECODE_DecodeFrameAsync", 1010, 1020, second, ""),
        logged("APIImpl_MFXVideoCORE_SyncOperation", 1020, 2000, second, ""),
        logged("APIImpl_MFXVideoCORE_SyncOperation", 2000, 3000, second, ""),
    ];
    let worker = [
        logged("  SchedulerRoutine", 1030, 1900, first, &logged("    vaSyncSurface", 1040, 1840, 0, "")),
        logged("  SchedulerRoutine", 1900, 2000, second, ""),
        logged("  SchedulerRoutine", 2500, 2910, second, ""),
    ];
    let lake = Lake::new();
    lake.write("log/perf_details_pid7_tid12.txt", caller.concat());
    lake.write("log/perf_details_pid7_tid-13.txt", worker.concat());
    lake.write("log/mfxlib_Pid7_Tid7.log", "=====>libmfxsw.cpp : 89 : MFXInit : ENTER\n");
    lake.import("log");
    assert_eq!(lake.sql("SELECT latency_ns FROM media_frames"), "1900000; 900000");
    assert_eq!(
        lake.sql("SELECT stage, calls, frames, frames_per_s, work_ns, wait_ns FROM media_stages"),
        "decode, 2, 2, 1000.0, 600000, 800000; sync, 2, 2, 1000.0, 0, 1980000"
    );
    assert_says(&lake.report("media"), &["is GPU-bound", "stands in for its busy time"]);
    lake.refuses("import log/mfxlib_Pid7_Tid7.log", 1, "VPL PERF LOG=1");
}

#[test]
fn markers_give_packets_and_samples_give_each_stage_its_hotspots() {
    let marker = |us, text: &str| event(us, 0, 7, &format!("tracing_mark_write: msdk_v1: A|{text}|268435457|0"));
    let lake = Lake::new();
    let packets = [
        (0, "DECODE|H264|PACKET_START"),
        (100, "DECODE|H264|PACKET_END"),
        (200, "ENCODE|AVC|PACKET_START"),
        (500, "ENCODE|AVC|PACKET_END"),
    ];
    lake.add("trace.txt", packets.map(|(us, text)| marker(us, text)).concat(), "--clock mono");
    assert_eq!(lake.sql("SELECT stage, frames, work_ns FROM media_stages"), "decode, 1, 100000; encode, 1, 300000");
    let start = lake.number("SELECT min(ts) FROM tasks");
    let sample = |us: i64, function| {
        let ns = start + 1000 * us;
        format!(
            "app 7/7 [000] {}.{:09}: 1000 cpu-clock:\n\t401000 {function}+0x1 (/app)\n\n",
            ns / 1_000_000_000,
            ns % 1_000_000_000
        )
    };
    lake.add(
        "script.txt",
        [sample(50, "parse"), sample(150, "main"), sample(300, "pack"), sample(400, "pack")].concat(),
        "--clock mono",
    );
    assert_eq!(lake.sql("SELECT stage, function, samples FROM media_hotspots"), "encode, pack, 2; decode, parse, 1");
}

#[test]
fn mfx_tracers_log_gives_totals() {
    let call = |rest: &str| format!("812 2027-1-2 9:5:7 function: MFXVideoCORE_SyncOperation({rest}\n");
    let log = [
        call("mfxSession session=0x55aa) +"),
        call("3.25 msec, status=MFX_ERR_NONE) - "),
        call("0.001 msec, status=MFX_WRN_IN_EXECUTION) - "),
    ];
    assert_eq!(Lake::with(log.concat()).sql("SELECT count, total_ns, not_ok FROM media_calls"), "2, 3251000, 1");
}

#[test]
fn itt_frames_are_classed_and_a_pause_drops_what_it_cuts() {
    let itt = |phase, name, api, ms: i64| {
        format!(
            r#"{{"name":"{name}","cat":"game","ph":"{phase}","ts":{},"pid":7,"tid":8,"id":"0,0,0","args":{{"api":"{api}","taskid":"0,0,0"}}}}"#,
            ms * 1000
        )
    };
    let mut events = vec![itt("B", "cut", "task", 0), itt("i", "pause", "pause", 1), itt("E", "", "task", 2)];
    for (start, length) in [(10, 5), (20, 10), (40, 25), (100, 60)] {
        let (frame, task) =
            (|phase, ms| itt(phase, "game", "frame", ms), |phase, name, ms| itt(phase, name, "task", ms));
        events.extend([
            frame("b", start),
            task("B", "physics", start + 1),
            task("E", "", start + length),
            frame("e", start + length),
        ]);
    }
    events.push(r#"{"name":"queue","cat":"counter","ph":"C","ts":5,"pid":7,"args":{"queue":3,"peak":4}}"#.to_owned());
    let lake = Lake::with(format!("[{},", events.join(",\n")));
    assert_eq!(lake.sql("SELECT name, count FROM task_totals"), "game, 4; physics, 4");
    assert_eq!(lake.sql("SELECT name, value FROM counters"), "queue, 3.0; queue peak, 4.0");
    assert_eq!(lake.view("frames", "frame_rates", "slow good fast"), "1, 2, 1");
    assert_eq!(
        lake.view("frames --slow-frames-threshold 50 --fast-frames-threshold 60", "frame_rates", "slow good fast"),
        "2, 0, 2"
    );
    assert_says(&lake.report("frames"), &["A slow frame spends 59.0 ms in physics, against 12.3 ms"]);
    lake.refuses("report frames --slow-frames-threshold 100", 2, "must be below");
}
