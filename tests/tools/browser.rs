//! The HTML page in headless Chromium. `browser.mjs` does what a user would, and fails on any error or request.

use std::process::Command;

use super::output_of;
use crate::html::HOSTILE;
use crate::support::{Lake, assert_says, project};

/// What the page shows once this range, in seconds, is selected.
fn select(lake: &Lake, report: &str, range: [f64; 2]) -> String {
    lake.stdout(&format!("{report} --format html -o page.html"));
    output_of(
        Command::new("node")
            .arg(project("tests/tools/browser.mjs"))
            .arg(lake.path("page.html"))
            .args(range.map(|edge| edge.to_string())),
    )
}

/// The page's command must give the page's leading function and its share.
#[track_caller]
fn finds(lake: &Lake, range: [f64; 2], function: &str) {
    let shown = select(lake, "report summary -r result", range);
    let value = |key: &str| shown.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_else(|| panic!("{shown}"));
    let (name, share) = (value("leader: ").split('\t').next().unwrap(), value("leader: ").rsplit('\t').next().unwrap());
    assert_eq!(name, function);
    assert_says(
        &lake.stdout(value("command: tracelake ")),
        &[&format!("The top hotspot is {function} in "), &format!(": {share} of ")],
    );
}

#[test]
#[ignore = "needs Chromium"]
fn a_selected_range_shows_its_function_and_the_filter_that_gives_it() {
    let gpu = Lake::of("@cuda/phases --search-dir @cuda/symfs");
    finds(&gpu, [1.7, 2.3], "decode_frames");
    finds(&gpu, [0.2, 1.4], "write_metrics");
    let disk = Lake::of("@lab/alternating --search-dir @lab/symfs");
    let start: f64 = disk
        .sql("SELECT (min(t.ts) - min(l.ts)) / 1e9 FROM tasks t, timelines l WHERE name = 'compute'")
        .parse()
        .unwrap();
    finds(&disk, [start + 0.05, start + 0.35], "simulate_step");
}

#[test]
#[ignore = "needs Chromium"]
fn markup_in_a_name_shows_as_text() {
    let lake = Lake::with(format!(
        "app 7 1.000000: 1000000 cpu-clock:\n\t10 {HOSTILE} (/app)\n\napp 7 2.000000: 1000000 cpu-clock:\n\t10 {HOSTILE} (/app)\n\n"
    ));
    lake.add("t.csv", format!("name,start_tsc.PERF,end_tsc\n{HOSTILE},1000000000,2000000000\n"), "");
    assert_says(
        &select(&lake, "report summary -r result", [0.5, 1.0]),
        &[&format!("finding: The top hotspot is {HOSTILE} in app")],
    );
}

#[test]
#[ignore = "needs Chromium"]
fn a_diff_has_its_flame_graph() {
    let lake = Lake::new();
    lake.stdout("batch @repeats -r lake --search-dir @lab/symfs");
    assert_says(
        &select(&lake, "diff -r lake --before build=same-a --after build=slower", [0.0; 2]),
        &["frame: parse (workload): ", "; before: "],
    );
}
