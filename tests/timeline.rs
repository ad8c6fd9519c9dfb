//! Linking clocks, and counting once what two sources recorded.

use crate::support::text::{block, chrome, event, interval};
use crate::support::{Lake, assert_says, content};

const PHASES: [&str; 3] =
    ["cuda/phases/perf.data.zst", "cuda/phases/phases-hostname-vm.csv", "cuda/phases/trace.pt.trace.json.gz"];
const ANSWERS: &str = "SELECT * EXCEPT (timeline) FROM gpu_phases";

#[test]
fn the_order_of_imports_changes_no_answer() {
    let answers = |lake: &Lake| {
        [ANSWERS, "SELECT * FROM task_totals", "SELECT min(ts), max(submit_ts) FROM gpu_tasks"]
            .map(|query| lake.sql(query))
    };
    let together = Lake::of("@cuda/phases");
    // perf's header has 1798880847.423728 s of UTC at 39.142374627 s of CLOCK_MONOTONIC_RAW.
    assert_eq!(
        together.sql("SELECT shift_ns, aligned, host FROM sources WHERE clock = 'utc'"),
        "-1798880808281353373, true, vm"
    );
    assert_eq!(together.sql("SELECT count FROM task_totals WHERE name = 'train'"), "1");
    let expected = answers(&together);
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let lake = Lake::new();
        order.iter().for_each(|&index| lake.import(&format!("@{}", PHASES[index])));
        assert_eq!(answers(&lake), expected, "{order:?}");
    }
}

#[test]
fn two_copies_under_two_hosts_give_two_equal_sets_of_answers() {
    let capture = [&PHASES[..], &["lab/io-bound/trace.txt.zst"]];
    for (files, query) in capture.into_iter().zip([ANSWERS, "SELECT * EXCEPT (timeline) FROM io_threads"]) {
        let lake = Lake::new();
        for host in ["a", "b"] {
            files.iter().for_each(|file| lake.write(&format!("{host}/{file}"), content(file)));
            lake.import(&format!("{host} --host {host}"));
        }
        let alone = Lake::of(&files.iter().map(|file| format!("@{file} ")).collect::<String>()).sql(query);
        assert_eq!(lake.sql("SELECT timeline, host FROM timelines ORDER BY 1"), "0, a; 1, b");
        assert_eq!(
            [0, 1].map(|timeline| lake.sql(&format!("{query} WHERE timeline = {timeline}"))),
            [alone.clone(), alone]
        );
        assert_says(&lake.report("summary"), &["Timeline 0: host a", "Timeline 1: host b"]);
        assert_eq!(lake.view("summary --filter host=b --limit 1", "collection", "timeline").replace("1; ", ""), "1");
    }
}

#[test]
fn a_source_with_no_link_stands_apart_until_it_is_imported_with_its_clock() {
    let lake = Lake::of("@lab/alternating/trace.txt.zst @lab/alternating/phases-hostname-lab.csv");
    assert_eq!(
        lake.sql("SELECT format, timeline, aligned FROM sources ORDER BY 2"),
        "ftrace-text, 0, true; interval-csv, 1, false"
    );
    assert_eq!(lake.number("SELECT count(*) FROM io_phases"), 0);
    assert_says(&lake.report("disk-io"), &["phases-hostname-lab.csv has a timeline of its own", "--clock"]);
    lake.import("@lab/alternating/trace.txt.zst --clock mono_raw");
    assert_eq!(lake.sql("SELECT count(*), max(timeline), bool_and(aligned) FROM sources"), "2, 0, true");
    assert_eq!(
        lake.sql("SELECT name, bound FROM io_phases WHERE name LIKE 'c%' ORDER BY 1"),
        "checkpoint, io; compute, compute"
    );
}

#[test]
fn forks_link_perf_to_ftrace_within_the_stated_error() {
    // Both were on CLOCK_MONOTONIC_RAW, which the text does not say: the true shift is zero.
    let lake = Lake::of("@lab/alternating");
    let query = "SELECT link, aligned, abs(shift_ns) <= align_error_ns, align_error_ns < 1000000 FROM sources WHERE format = 'perf'";
    assert_eq!(lake.sql(query), "forks that both saw, true, true, true");
}

#[test]
fn an_offset_links_a_source_or_corrects_its_link() {
    let lake = Lake::with(event(5_000_000, 0, 1, "tick: n=1") + &event(6_000_000, 0, 1, "tick: n=2"));
    lake.add("tasks.json", chrome(&[interval("cpu_op", "op", 1000, 10, 0)]), "--offset 5.5s");
    assert_eq!(lake.sql("SELECT timeline, ts FROM tasks"), "0, 5501000000");
    let lake = Lake::of("@cuda/phases");
    let before = lake.number("SELECT min(ts) FROM gpu_tasks");
    lake.import(&format!("@{} --offset -2ms", PHASES[2]));
    assert_eq!(lake.number("SELECT min(ts) FROM gpu_tasks"), before - 2_000_000);
}

#[test]
fn a_clock_sync_marker_links_utc_to_ftrace() {
    let lake =
        Lake::with(event(5_000_000, 0, 1, "tracing_mark_write: trace_event_clock_sync: realtime_ts=1778058001000"));
    lake.add("steps.csv", "name,start_tsc.UTC,end_tsc\nstep,2026-05-06 09:00:01.25,2026-05-06 09:00:02\n", "");
    assert_eq!(lake.sql("SELECT timeline, ts, dur FROM tasks"), "0, 5250000000, 750000000");
}

#[test]
fn what_two_sources_recorded_counts_once() {
    let (both, finer) = (Lake::of("@lab/io-bound"), Lake::of("@lab/io-bound/trace.dat.zst"));
    assert_eq!(both.number("SELECT count(*) FROM io_requests"), 800);
    for query in [
        "SELECT requests, busy_ns, p50_ns FROM io_devices",
        "SELECT tid, requests, compute_ns, io_wait_ns FROM io_threads",
        "SELECT name, count, total_ns FROM irq_totals",
        "SELECT pid, running_ns, switches FROM process_use",
        "SELECT scope, state, total_ns FROM idle_residency",
        "SELECT count(*) FROM events",
    ] {
        assert_eq!(both.sql(query), finer.sql(query), "{query}");
    }

    let lake = Lake::of("@lab/hotspots/fp.perf.data.zst");
    lake.add("copy.data", content("lab/hotspots/fp.perf.data.zst"), "");
    assert_eq!(lake.number("SELECT sum(samples) FROM hotspots"), 2228);
}

#[test]
fn a_request_that_two_tracers_stamp_in_turn_counts_once() {
    let (lake, stages) = (Lake::new(), [(0, "rq_issue"), (300, "rq_complete")]);
    for (name, delay) in [("first", 0), ("second", 20)] {
        let request = |number: i64| {
            let line =
                |(after, stage)| block(number * 1000 + after + delay, 7, stage, &format!("8,0 W {} 8", number * 8));
            stages.map(line).concat()
        };
        let (before, after) = (event(100, 0, 7, "tick: n=1"), event(9000, 0, 7, "tick: n=2"));
        lake.add(name, before + &(1..=5).map(request).collect::<String>() + &after, "--clock mono_raw --host a");
    }
    assert_eq!(
        lake.sql("SELECT (SELECT count(*) FROM io_requests) AS recorded, count(*) FROM once.io_requests"),
        "10, 5"
    );
}
