//! `tracelake batch`, and SQL and reports across a lake.

use std::fs;

use crate::support::text::{chrome, interval};
use crate::support::{Lake, assert_says, content};

fn tasks(rows: &[(&str, i64, i64)]) -> String {
    rows.iter().fold("name,start_tsc.MONO,end_tsc,pid,tid\n".to_owned(), |text, (name, start, end)| {
        text + &format!("{name},{start},{end},1,1\n")
    })
}

/// Runs of every kind, two of them with the same times, pids and stacks.
pub fn mixed_runs() -> Lake {
    let lake = Lake::new();
    for (run, fixtures) in [
        ("os=a/one", &["lab/hotspots/fp.perf.data.zst"][..]),
        ("os=a/copy of one", &["lab/hotspots/fp.perf.data.zst"]),
        (
            "os=b/disk",
            &[
                "lab/alternating/perf.data.zst",
                "lab/alternating/trace.txt.zst",
                "lab/alternating/phases-hostname-lab.csv",
            ],
        ),
        ("os=b,host=h100/gpu", &["cuda/phases/perf.data.zst", "cuda/phases/trace.pt.trace.json.gz"]),
    ] {
        fixtures
            .iter()
            .for_each(|name| lake.write(&format!("runs/{run}/{}", name.rsplit('/').next().unwrap()), content(name)));
    }
    lake
}

#[test]
fn only_what_changed_is_made_again_and_a_bad_run_stops_no_other() {
    let lake = Lake::new();
    let batch = |options: &str| lake.run(&format!("batch runs -r lake {options}"));
    for run in ["a", "b", "c"] {
        lake.write(&format!("runs/{run}/t.csv"), tasks(&[("step", 0, 10)]));
    }
    lake.write("runs/loose.csv", tasks(&[("step", 0, 1)]));
    lake.write("runs/README", "not a run");
    assert_says(&batch("--memory 1").stderr, &["4 imported, 0 unchanged, 0 failed"]);
    assert_says(&batch("").stderr, &["0 imported, 4 unchanged"]);

    lake.write("runs/b/t.csv", tasks(&[("step", 0, 700)]));
    lake.write("runs/bad/perf.data", b"PERFILE2 and nothing more");
    fs::remove_dir_all(lake.path("lake/run=c/tasks")).unwrap();
    let third = batch("--reports html,json --index");
    assert_eq!(third.code, Some(1));
    assert_says(&third.stdout, &["bad  failed  perf.data: "]);
    assert_says(&third.stderr, &["2 imported, 2 unchanged, 1 failed", "these runs failed: bad"]);
    assert_eq!(
        lake.sql_on("-r lake", "SELECT run, sum(dur) FROM tasks GROUP BY run ORDER BY run"),
        "a, 10; b, 700; c, 10; loose.csv, 1"
    );
    assert_says(
        &(lake.read("lake/run=a/summary.json") + &lake.read("lake/index.html")),
        &["\"task_totals\"", "[\"run=b\",\"summary.html\"]"],
    );
    assert_says(&batch("--label build=2").stderr, &["4 imported"]);
    assert!(!lake.path("lake/run=a/summary.json").exists());
    lake.refuses("batch runs -r runs", 2, "holds something other than a lake");
}

#[test]
fn each_run_of_a_lake_has_the_answers_that_it_has_alone() {
    let lake = mixed_runs();
    lake.stdout("batch runs -r lake --search-dir @lab/symfs --label team=x");
    let runs = "SELECT run, os, team, label_host, host FROM runs";
    assert_eq!(
        lake.sql_on("-r lake", runs),
        "os=a/copy of one, a, x, , lab; os=a/one, a, x, , lab; os=b,host=h100/gpu, b, x, h100, vm; os=b/disk, b, x, , lab"
    );
    for (run, folder) in [
        ("os=a/one", "os%3Da%2Fone"),
        ("os=b/disk", "os%3Db%2Fdisk"),
        ("os=b,host=h100/gpu", "os%3Db%2Chost%3Dh100%2Fgpu"),
    ] {
        for (columns, view) in [
            ("function, module, samples", "hotspots_total"),
            ("name, bound, gpu_busy_ns", "gpu_phases"),
            ("name, io_ns, compute_ns", "io_phases"),
            ("stack_text(source, stack), count(*)", "samples"),
            ("next_pid, count(*)", "events JOIN (SELECT 1 AS next_pid) ON true"),
        ] {
            let ending = if columns.contains("count") { "GROUP BY 1 ORDER BY 1" } else { "" };
            let alone =
                lake.sql_on(&format!("-r lake/run={folder}"), &format!("SELECT {columns} FROM {view} {ending}"));
            // The second condition cannot be used to leave runs out, so all are computed together.
            for condition in [format!("run = '{run}'"), format!("(run = '{run}' OR timeline < 0)")] {
                assert_eq!(
                    lake.sql_on("-r lake", &format!("SELECT {columns} FROM {view} WHERE {condition} {ending}")),
                    alone,
                    "{view} {condition}"
                );
            }
        }
    }
    assert_says(
        &lake.stdout("report hotspots -r lake --filter os=a --format csv --limit 1"),
        &["run,timeline,", "\nos=a/one,1,"],
    );
    assert_says(&lake.stdout("report disk-io -r lake"), &["run os=b/disk, host lab"]);
}

#[test]
fn a_filter_on_run_or_label_opens_no_file_of_another_run() {
    let lake = mixed_runs();
    lake.stdout("batch runs -r lake");
    let (query, report) = (
        "SELECT count(*), sum(samples) FROM hotspots WHERE os = 'a' AND run LIKE '%/one'",
        "report hotspots -r lake --filter os=a",
    );
    let before = (lake.sql_on("-r lake", query), lake.stdout(report));
    for file in
        walkdir::WalkDir::new(lake.path("lake")).into_iter().flatten().map(|entry| entry.path().display().to_string())
    {
        if file.contains("run=os%3Db") && file.ends_with(".parquet") {
            fs::remove_file(file).unwrap();
        }
    }
    assert_eq!((lake.sql_on("-r lake", query), lake.stdout(report)), before);
    lake.refuses("report hotspots -r lake", 1, "is missing or has changed");
}

#[test]
fn ranks_of_different_runs_are_not_matched() {
    let lake = Lake::new();
    for (run, rank, dur) in [("a", 0, 50), ("a", 1, 20), ("b", 0, 5), ("b", 1, 9)] {
        let trace = chrome(&[interval("kernel", "ncclKernel", 100, dur, 1)]).replacen(
            '{',
            &format!("{{\"distributedInfo\":{{\"rank\":{rank}}},"),
            1,
        );
        lake.write(&format!("runs/{run}/{rank}.json"), trace);
    }
    lake.run("batch runs -r lake");
    assert_eq!(
        lake.sql_on("-r lake", "SELECT run, rank, kept_waiting_ns FROM gpu_ranks WHERE came_last > 0"),
        "a, 1, 30000; b, 0, 4000"
    );
}

#[test]
fn an_outlier_stands_out_from_the_runs_with_its_labels_only() {
    let (lake, mut random) = (Lake::new(), fastrand::Rng::with_seed(9));
    for (size, scale) in [("small", 1000), ("large", 9000)] {
        for number in 0..8 {
            let load = scale * if (size, number) == ("small", 5) { 300 } else { random.i64(98..103) };
            lake.write(
                &format!("runs/size={size}/{number}/t.csv"),
                tasks(&[("load", 0, load), ("solve", load, load + scale * random.i64(195..206))]),
            );
        }
    }
    lake.stdout("batch runs -r lake");
    assert_eq!(
        lake.sql_on("-r lake", "SELECT run, kind, name FROM outliers WHERE size = 'small'"),
        "size=small/5, task, load; size=small/5, elapsed, "
    );
    assert_says(
        &lake.stdout("report outliers -r lake"),
        &["1 of the 16 runs compared stands out.", "size=small/5: The time of the task load is 300 µs"],
    );
    lake.refuses("report outliers -r lake --group-by colour", 2, "no label `colour`; it has size");
}
