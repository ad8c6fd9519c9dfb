//! The reports on CPU samples.

use crate::perf::{MAIN, STAGE_RENDER, WALK_TREE, recording};
use crate::support::perf_data::{CPU_CLOCK, USER};
use crate::support::{Lake, assert_says};

fn hotspots() -> Lake {
    Lake::of("@lab/hotspots/fp.perf.data.zst --search-dir @lab/symfs")
}

#[test]
fn hotspots_by_each_key_have_the_counts_of_perf_report() {
    let lake = hotspots();
    let by = |options: &str, columns| lake.view(&format!("hotspots {options}"), "hotspots", columns);
    assert_eq!(
        by("--group-by module --limit 3", "module samples"),
        "hotspots, 1623; libdemo.so, 569; [kernel.kallsyms], 34"
    );
    assert_eq!(
        by("--group-by thread", "tid thread samples"),
        "179, cruncher-0, 1395; 180, cruncher-1, 824; 177, hotspots, 9"
    );
    assert_eq!(by("--group-by process", "pid process samples percent"), "177, hotspots, 2228, 100.0");
    assert_eq!(by("--group-by source-line --limit 1", "file line samples"), "/srv/demo/src/hotspots.c, 24, 868");
    assert_eq!(by("--filter file=libdemo.c", "function samples percent"), "checksum_block, 569, 100.0");
    assert_eq!(by("--group-by pid --filter thread=cruncher-1", "samples"), "824");
}

#[test]
fn samples_fall_into_tasks_and_frames() {
    let mut data = recording(&[CPU_CLOCK], false);
    for ts in [105, 125, 135, 205, 305] {
        data.sample(ts, 7, &[USER, MAIN]);
    }
    let lake = Lake::with(data.file());
    lake.add("marks.csv", "name,start_tsc.CLOCK_MONOTONIC,end_tsc,pid,tid\nouter,100,200,7,7\ninner,120,140,7,7\nother,200,400,7,8\ndraw,100,200,,\ndraw,200,300,,\n", "");
    assert_eq!(
        lake.view("hotspots --group-by task", "hotspots", "task samples"),
        "[outside any task], 2; inner, 2; outer, 1"
    );
    assert_eq!(
        lake.view("hotspots --group-by frame", "hotspots", "frame samples"),
        "draw #1, 3; [outside any frame], 1; draw #2, 1"
    );
}

#[test]
fn recursion_counts_once_in_totals_trees_and_calls() {
    let mut data = recording(&[CPU_CLOCK], false);
    data.sample(10, 7, &[USER, WALK_TREE, WALK_TREE, STAGE_RENDER, WALK_TREE, STAGE_RENDER, MAIN]);
    data.sample(20, 7, &[USER, WALK_TREE, MAIN]).sample(30, 7, &[USER, STAGE_RENDER, MAIN]).sample(
        40,
        7,
        &[USER, MAIN],
    );
    let lake = Lake::new();
    lake.add("perf.data", data.file(), "--search-dir @lab/symfs");
    assert_eq!(
        lake.sql("SELECT function, samples, self_samples, percent FROM hotspots_total"),
        "main, 4, 1, 100.0; stage_render, 2, 1, 50.0; walk_tree, 2, 2, 50.0"
    );
    let tree = "0, main, 4; 1, stage_render, 2; 2, walk_tree, 1; 3, stage_render, 1; 4, walk_tree, 1; 1, walk_tree, 1";
    assert_eq!(lake.view("top-down", "top_down", "depth function samples"), tree);
    assert_eq!(lake.view("top-down --min-percent 50", "top_down", "function"), "main; stage_render");
    assert_eq!(
        lake.view("callers walk_tree", "callers", "function samples percent"),
        "main, 1, 50.0; stage_render, 1, 50.0"
    );
    assert_eq!(lake.view("callers walk", "callees", "function samples"), "stage_render, 1");
    assert_says(&lake.report("callers a"), &["3 functions match a; give one in full: main, stage_render, walk_tree."]);
    assert_says(&lake.report("callers absent"), &["No sampled stack has a function named absent"]);
}

#[test]
fn source_shows_inlined_code_on_the_line_of_its_call() {
    let lake = hotspots();
    assert_eq!(lake.sql("SELECT function, line FROM source_lines WHERE inlined = 'mix_channel'"), "blend_pixels, 29");
    assert_says(
        &lake.report("source blend_pixels --source-search-dir @lab"),
        &["348    34      mix_channel(units);", "32  NOINLINE void blend_pixels"],
    );
    assert_says(&lake.report("source blend_pixels"), &["hotspots.c was not found; give --source-search-dir"]);
}

#[test]
fn utilization_leaves_spinning_out() {
    // Four CPUs, a sample a millisecond: thread 1 works for 10 ms, threads 2 to 4 for its last 4, and thread 2 spins in its first 2.
    let mut script = "# nrcpus online : 4\n".to_owned();
    for (ms, tid) in (1..=10).flat_map(|ms| (1..=4).map(move |tid| (ms, tid))) {
        let function = if tid == 1 || ms > 6 {
            "work"
        } else if tid == 2 && ms <= 2 {
            "pthread_spin_lock"
        } else {
            continue;
        };
        script += &format!("app 1/{tid} 1.{ms:03}000: 1000000 cpu-clock: 10 {function} (/app)\n");
    }
    let lake = Lake::with(script);
    // The recording begins with the first sample, so the millisecond before that is not counted.
    assert_eq!(
        lake.sql("SELECT busy_cpus, class, total_ns FROM cpu_histogram"),
        "0, idle, 0; 1, poor, 5000000; 4, ideal, 4000000"
    );
    assert_eq!(
        lake.sql("SELECT cpu_time_ns, effective_ns, spin_ns, overhead_ns, serial_ns FROM cpu_utilization"),
        "22000000, 21000000, 1000000, 0, 5000000"
    );
    assert_eq!(lake.sql("SELECT class, runtime, function FROM spin_and_overhead"), "spin, pthreads, pthread_spin_lock");
}

#[test]
fn waits_have_the_stack_with_which_the_thread_left_the_cpu() {
    // `callers` makes 300 direct writes from `append_journal`, and each blocks it.
    let lake = Lake::of("@lab/callers --search-dir @lab/symfs");
    assert_eq!(
        lake.sql("SELECT state, waits, stack FROM off_cpu LIMIT 1"),
        "blocked, 300, [libc.so.6] ← append_journal ← main"
    );
    // A recording of one process, with switch records: it sleeps five times for 100 ms.
    let lake = Lake::of("@lab/sleeper");
    assert_eq!(
        lake.sql("SELECT state, waits, total_ns / 100000000, stack IS NOT NULL FROM off_cpu LIMIT 1"),
        "sleeping, 5, 5, true"
    );
}
