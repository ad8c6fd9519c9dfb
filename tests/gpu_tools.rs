//! The GPU's tracers and meters, and the reports on kernels and ranks.

use crate::support::text::{chrome, interval};
use crate::support::{Lake, assert_says};

const TASKS: &str = "SELECT device, engine, kind, name, ts - submit_ts, dur, tid FROM gpu_tasks";

#[test]
fn the_intercept_layers_three_layouts_give_the_same_task() {
    let opening = r#"[
{"ph":"M","name":"clintercept_start_time","pid":7,"tid":0,"args":{"start_time":90000000}},
{"ph":"M","name":"thread_name","pid":7,"tid":10.1,"args":{"name":"IOQ 0x55.0.1 Arc (CL_DEVICE_TYPE_GPU)"}},
{"ph":"X","pid":7,"tid":8,"name":"clEnqueueNDRangeKernel( blur )","ts":10.000,"dur":4.000,"args":{"id":2}},
"#;
    let command = |tid, name, ts| {
        format!(r#"{{"ph":"X","pid":7,"tid":{tid},"name":"{name}","ts":{ts},"dur":9.5,"args":{{"id":2}}}},"#)
    };
    let stages = command("3.10", "blur (Queued)", 10)
        + &command("3.10", "blur (Submitted)", 20)
        + &command("3.10", "blur (Execution)", 30);
    for (events, place) in [
        (command("10.1", "blur", 30), "0.1, 10"),
        (stages, "0.1, 10"),
        (command("\"blur\"", "blur", 30), "0.0, unknown"),
    ] {
        let lake = Lake::with(format!("{opening}{events}\n"));
        assert_eq!(lake.sql(TASKS), format!("{place}, kernel, blur, 20000, 9500, 8"));
        assert_eq!(lake.sql("SELECT g.ts, clock FROM gpu_tasks g JOIN sources USING (source)"), "90000030000, mono");
    }
}

#[test]
fn unitrace_gives_sizes_and_launches_in_spite_of_its_nul_bytes() {
    let lake = Lake::with(
        r#"{ "traceEvents":[
{"ph": "M", "name": "process_name", "pid": 7, "args": {"name": "HOST<box>"}},
{"ph": "M", "name": "process_name", "pid": 42, "args": {"name": "DEVICE<box>[Arc~~] 0:3:0:0"}},
{"ph": "M", "name": "thread_name", "pid": 42, "tid": 43, "args": {"name": "Thread 8 L0 Copy Engine<1,0>"}},
{"ph": "X", "tid": 43, "pid": 42, "name": "zeCommandListAppendMemoryCopy(M2D)[4000]", "cat": "gpu_op", "ts": 30.25, "dur": 2, "args": {"id": "1"}},
{"ph": "X", "tid": 43, "pid": 42, "name": "zeCommandListAppendBarrier", "cat": "gpu_op", "ts": 33, "dur": 2, "args": {"id": "2"}},
{"ph": "s", "tid": 8, "pid": 7, "name": "dep", "cat": "Flow_H2D_1_7", "ts": 10, "id": 1}]}"#
            .replace('~', "\0"),
    );
    assert_eq!(
        lake.sql(TASKS),
        "0:3:0:0, L0 Copy Engine<1,0>, copy, zeCommandListAppendMemoryCopy(M2D), 20250, 2000, 8"
    );
    assert_eq!(
        lake.sql("SELECT bytes, bytes_per_s, (SELECT host FROM sources) FROM gpu_hotspots"),
        "4000, 2000000000.0, box"
    );
}

#[test]
fn intel_gpu_tops_json_and_csv_agree() {
    let sample = |busy| {
        format!(
            r#"{{"period": {{"duration": 100.0, "unit": "ms"}}, "frequency": {{"actual": 300.5, "unit": "MHz"}}, "engines": {{"Video/1": {{"busy": {busy}, "unit": "%"}}}}}}"#
        )
    };
    let (query, expected) = (
        "SELECT name, unit, mean, busy_ns FROM gpu_counters WHERE name NOT LIKE '%requested'",
        "Video/1 busy, %, 50.0, 100000000; frequency actual, MHz, 300.5, ",
    );
    for json in [format!("[{},\n{}]", sample(90), sample(10)), format!("{}{}", sample(90), sample(10))] {
        assert_eq!(Lake::with(json).sql(query), expected);
    }
    let csv = "Freq MHz req,Freq MHz act,VCS/1 %\n0,300.5,90\n0,300.5,10\n";
    for csv in [csv.to_owned(), format!("run 1\n\n{}", csv.replace(',', ";").replace('.', ",").to_uppercase())] {
        let lake = Lake::new();
        lake.write("top.csv", &csv);
        lake.refuses("import top.csv", 1, "--period");
        lake.import("top.csv --period 100ms");
        assert_eq!(lake.sql(query), expected);
    }
}

#[test]
fn kernels_have_percentiles_and_the_operator_that_launched_them() {
    let mut events = vec![interval("cpu_op", "outer", 0, 200, 0), interval("cpu_op", "mm", 50, 100, 0)];
    for run in 1..=100 {
        events.extend([
            interval("cuda_runtime", "cudaLaunchKernel", run, 1, run),
            interval("kernel", "gemm", 1000 * run, run, run),
        ]);
    }
    let lake = Lake::with(chrome(&events));
    assert_eq!(
        lake.sql("SELECT count, total_ns, p50_ns, p99_ns, max_ns FROM gpu_hotspots"),
        "100, 5050000, 50000, 99000, 100000"
    );
    assert_eq!(lake.sql("SELECT task, count, total_ns FROM gpu_launchers"), "mm, 51, 3825000; outer, 49, 1225000");
}

#[test]
fn costly_habits_are_named_only_where_they_occur() {
    let report = |events: &[String]| Lake::with(chrome(events)).report("cpugpu-concurrency");
    let rounds =
        |round: &dyn Fn(i64) -> Vec<String>| report(&(0..10).flat_map(|n| round(1000 * n)).collect::<Vec<_>>());
    let habits =
        ["pageable memory take 3.00 ms", "has nothing left 9 times", "only take turns", "cannot keep GPU 0 half busy"];
    let careless = rounds(&|us| {
        vec![
            interval("gpu_memcpy", "Memcpy HtoD (Pageable -> Device)", us, 300, 0),
            interval("kernel", "k", us + 300, 400, 0),
            interval("cuda_runtime", "cudaStreamSynchronize", us + 10, 695, 0),
        ]
    });
    assert_says(&careless, &habits[..3]);
    assert_says(&report(&(0..100).map(|n| interval("kernel", "k", 10 * n, 1, 0)).collect::<Vec<_>>()), &habits[3..]);
    let careful = rounds(&|us| {
        vec![interval("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", us, 300, 0), interval("kernel", "k", us, 990, 0)]
    });
    assert!(
        !["pageable", "nothing left", "take turns", "half busy"].iter().any(|habit| careful.contains(habit)),
        "{careful}"
    );
}

#[test]
fn the_rank_with_the_shortest_collectives_is_the_one_that_the_others_wait_for() {
    let lake = Lake::new();
    for (rank, compute) in [(0, 100), (1, 700), (2, 200)] {
        let events = [
            interval("user_annotation", "ProfilerStep#1", 0, 1000, 0),
            interval("kernel", "gemm", 0, compute + 20, 0),
            interval("kernel", "ncclKernel_AllReduce", compute, 800 - compute, 0),
        ];
        let trace = format!(r#"{{"distributedInfo": {{"rank": {rank}}}, "traceEvents": [{}]}}"#, events.join(","));
        lake.add(&format!("{rank}.json"), trace, "");
    }
    assert_eq!(lake.sql("SELECT rank, exposed_ns FROM gpu_steps"), "0, 680000; 1, 80000; 2, 580000");
    assert_says(
        &lake.report("cpugpu-concurrency"),
        &["Rank 1 is the one that the others wait for", "waiting for 600 µs"],
    );
}

#[test]
fn the_longest_gap_names_the_function_that_fills_it() {
    let lake = Lake::of("@cuda/phases --search-dir @cuda/symfs");
    assert_eq!(lake.sql("SELECT cause FROM gpu_longest_gaps LIMIT 1"), "sleep");
    assert_eq!(lake.sql("SELECT function FROM gpu_longest_gaps WHERE cause = 'cpu_work' LIMIT 1"), "decode_frames");
}
