//! CPU or GPU.

use crate::support::text::{block, chrome, interval, switch};
use crate::support::{Lake, assert_says};

#[test]
fn the_first_command_of_the_readme_names_the_function_that_starves_the_gpu() {
    let lake = Lake::new();
    let summary = lake.stdout("import @cuda/phases --search-dir @cuda/symfs -r result");
    for text in [summary, lake.report("cpugpu-concurrency"), lake.report("hotspots")] {
        assert_says(
            &text,
            &[
                "write_metrics is the top hotspot, but it is hidden behind GPU work",
                "decode_frames is what starves the GPU",
            ],
        );
    }
    // From a direct count over the JSON, and from `perf script`.
    assert_eq!(
        lake.sql("SELECT bound, cause, elapsed_ns, gpu_busy_ns FROM gpu_verdict"),
        "mixed, compute, 2901949294, 1789287653"
    );
    assert_eq!(lake.sql("SELECT function, samples FROM gpu_idle_causes LIMIT 1"), "decode_frames, 700");
    assert_eq!(
        lake.sql("SELECT name, bound FROM gpu_phases ORDER BY start_ns"),
        "train, gpu; load, cpu; wait, neither; flush, gpu"
    );
}

#[test]
fn a_trace_alone_names_what_covers_the_gaps() {
    assert_says(
        &Lake::of("@cuda/phases/trace.pt.trace.json.gz").report("cpugpu-concurrency"),
        &["The gaps are covered by load ("],
    );
    let lake = Lake::with(chrome(&[
        interval("kernel", "k", 0, 100, 0),
        interval("user_annotation", "Step#1", 0, 1000, 0),
        interval("cpu_op", "outer", 50, 700, 0),
        interval("cpu_op", "inner", 200, 100, 0),
        interval("cuda_runtime", "cudaMalloc", 220, 50, 0),
        interval("user_annotation", "Step#2", 1000, 100, 0),
        interval("kernel", "k", 1000, 100, 0),
    ]));
    assert_eq!(
        lake.sql("SELECT function, total_ns / 1000 FROM gpu_idle_causes"),
        "outer, 550; Step#1, 250; inner, 100"
    );
    assert_eq!(lake.sql("SELECT name, elapsed_ns / 1000, gpu_busy_ns / 1000 FROM gpu_phases"), "Step, 1100, 200");
}

#[test]
fn busy_time_is_a_union_and_copies_are_a_cause() {
    let verdict = "SELECT bound, cause, gpu_busy_ns FROM gpu_verdict";
    assert_eq!(Lake::of("@cuda/four-streams").sql(verdict), "gpu, compute, 253050388");
    assert_eq!(Lake::of("@cuda/transfer-bound").sql(verdict), "gpu, transfer, 819415586");
}

#[test]
fn each_instant_has_the_first_cause_that_applies() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..6 {
        // Instants are microseconds. The first and last kernels fix the window.
        let mut events = vec![("kernel", "k", 0, 1), ("kernel", "k", 2999, 1)];
        let kinds = [
            ("kernel", "k"),
            ("kernel", "ncclAllReduce"),
            ("gpu_memcpy", "copy"),
            ("cpu_op", "op"),
            ("cuda_runtime", "cudaDeviceSynchronize"),
        ];
        events.extend((0..40).map(|_| {
            random
                .choice(kinds)
                .map(|(category, name)| (category, name, random.i64(0..2900), random.i64(0..100)))
                .unwrap()
        }));
        let covered = |name: &str, now: i64| {
            events.iter().any(|event| event.1 == name && (event.2..event.2 + event.3).contains(&now))
        };
        let is_busy = |now: &i64| ["k", "ncclAllReduce", "copy"].iter().any(|name| covered(name, *now));
        let mut expected = std::collections::BTreeMap::new();
        for now in 0..3000 {
            let gap = || (now..).find(is_busy).unwrap() - (0..now).rfind(is_busy).unwrap() - 1;
            let cause = match () {
                () if covered("k", now) => "compute",
                () if covered("ncclAllReduce", now) => "communication",
                () if covered("copy", now) => "transfer",
                () if gap() <= 50 => "launch",
                () if covered("op", now) => "cpu_work",
                () => "unrecorded",
            };
            *expected.entry(cause).or_insert(0) += 1;
        }
        let lake = Lake::with(chrome(
            &events.iter().map(|&(category, name, us, dur)| interval(category, name, us, dur, 0)).collect::<Vec<_>>(),
        ));
        let expected: Vec<_> = expected.iter().map(|(cause, us)| format!("{cause}, {us}")).collect();
        assert_eq!(lake.sql("SELECT cause, total_ns / 1000 FROM gpu_causes ORDER BY cause"), expected.join("; "));
    }
}

#[test]
fn scheduler_and_block_events_tell_work_from_io_from_sleep() {
    let lake = Lake::new();
    let events = [
        interval("cuda_runtime", "cudaLaunchKernel", 0, 5, 1),
        interval("kernel", "k", 10, 90, 1),
        interval("kernel", "k", 2000, 100, 0),
    ];
    lake.add("gpu.json", chrome(&events), "--clock mono");
    let trace = [
        switch(0, 0, 0, "R", 7),
        block(290, 7, "rq_issue", "8,0 R 64 8"),
        switch(300, 0, 7, "D", 0),
        block(1500, 0, "rq_complete", "8,0 R 64 8"),
        switch(1900, 0, 0, "R", 7),
        switch(2200, 0, 7, "S", 0),
    ];
    lake.add("trace.txt", trace.concat(), "--clock mono");
    assert_eq!(
        lake.sql("SELECT cause, total_ns / 1000 FROM gpu_causes"),
        "io, 1200; sleep, 400; cpu_work, 300; compute, 190"
    );
    assert_eq!(
        lake.sql("SELECT bound, cause, max_speedup, startup_ns, wind_down_ns FROM gpu_verdict"),
        "neither, io, 11.0, 10000, 100000"
    );
}

#[test]
fn thresholds_and_the_time_filter_change_the_verdict() {
    let lake = Lake::with(chrome(&[interval("kernel", "k", 0, 600, 0), interval("kernel", "k", 900, 100, 0)]));
    let verdict =
        |options: &str| lake.view(&format!("cpugpu-concurrency {options}"), "gpu_verdict", "bound cause elapsed_ns");
    assert_eq!(verdict(""), "mixed, compute, 1000000");
    assert_eq!(verdict("--gpu-bound 70"), "gpu, compute, 1000000");
    assert_eq!(verdict("--gpu-mixed 70"), "cpu, unrecorded, 1000000");
    assert_eq!(verdict("--gpu-mixed 70 --launch-gap 300us"), "cpu, launch, 1000000");
    // The gap is 300 µs long, however little of it the filter keeps.
    assert_eq!(verdict("--time-filter 590us:620us"), "cpu, unrecorded, 30000");
}

#[test]
fn a_long_start_up_is_said_first() {
    let lake =
        Lake::with(chrome(&[interval("cpu_op", "load_model", 0, 9000, 0), interval("kernel", "k", 9000, 1000, 0)]));
    assert!(
        lake.report("cpugpu-concurrency")
            .starts_with("Most of the run is outside the work on GPU 0: 9.00 ms of start-up")
    );
}
