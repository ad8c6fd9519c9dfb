//! What all reports share: formats, filters, grouping and limits.

use std::thread;

use rustix::thread::{CpuSet, sched_getcpu, sched_setaffinity};
use serde_json::Value;
use tracelake_queries::{REPORTS, views};

use crate::support::{Lake, assert_says};

/// Several hosts, every kind of source, lost events, and data that two sources have.
fn everything() -> Lake {
    let lake =
        Lake::of("@cuda/phases @lab/alternating/perf.data.zst @lab/callers @csv @counters --search-dir @lab/symfs");
    lake.import("@lab/io-bound @lab/overflow-midstream --host other");
    lake
}

#[test]
fn every_report_runs_with_all_kinds_of_data_and_with_none() {
    for lake in [everything(), Lake::with("name,start_tsc.UTC,end_tsc\n")] {
        for report in REPORTS {
            let name = format!("{} {}", report.name, if report.needs_function { "main" } else { "" });
            assert!(!lake.report(&name).trim().is_empty(), "{name}");
            let first_column = if report.compares_runs { "run," } else { "timeline," };
            assert!(lake.report(&format!("{name} --format csv")).starts_with(first_column), "{name}");
            assert!(lake.report(&format!("{name} --format html")).contains("\"pages\":[{"), "{name}");
            let keys =
                report.grouping.as_ref().map_or_default(|grouping| format!("--group-by {}", grouping.keys.join(",")));
            let filters: String = report.filter_keys().iter().map(|key| format!(" --filter {key}!=12345")).collect();
            let json: Value = serde_json::from_str(
                &lake.report(&format!("{name} --format json {keys} {filters} --time-filter 1ms:2")),
            )
            .unwrap();
            assert!(
                report.sections.iter().all(|section| section.needs.is_some() || json[section.view].is_array()),
                "{name}"
            );
        }
    }
}

#[test]
fn every_report_is_the_same_on_one_core() {
    let lake = everything();
    lake.import("@lab/power --host third");
    let reports = || {
        let plain = REPORTS.iter().filter(|report| !report.needs_function);
        plain.map(|report| lake.report(&format!("{} --format json", report.name))).collect::<Vec<_>>()
    };
    let on_one_core = || {
        let mut one = CpuSet::new();
        one.set(sched_getcpu());
        sched_setaffinity(None, &one).unwrap();
        reports()
    };
    let alone = thread::scope(|scope| scope.spawn(on_one_core).join().unwrap());
    alone.iter().zip(reports()).for_each(|(alone, on_all)| assert_eq!(*alone, on_all));
}

#[test]
fn every_view_has_a_timeline_and_a_description() {
    let columns = everything().sql("SELECT table_name FROM information_schema.columns WHERE column_name = 'timeline'");
    for view in views::all() {
        assert!(view.doc().ends_with('.'), "{}", view.name);
        assert!(
            !view.is_public()
                || ["runtime_patterns", "runs", "outliers"].contains(&view.name)
                || view.name.ends_with("changes")
                || columns.split("; ").any(|name| name == view.name),
            "{}",
            view.name
        );
    }
}

#[test]
fn a_report_with_no_data_says_what_to_record() {
    assert_says(&Lake::of("@csv").report("disk-io"), &["has nothing for disk-io", "trace-cmd record -e block"]);
}

#[test]
fn tasks_have_self_time_and_are_clipped_by_the_time_filter() {
    let lake = Lake::of("@csv");
    let totals = |options: &str| lake.view(&format!("tasks {options}"), "task_totals", "name count total_ns self_ns");
    assert_eq!(totals("--filter tid=412"), "decode, 1, 8000000, 6000000; parse, 1, 2000000, 2000000");
    assert_eq!(
        totals("--time-filter 3ms:5ms --filter kind=task"),
        "decode, 1, 2000000, 1000000; parse, 1, 1000000, 1000000"
    );
    assert_eq!(totals("--filter name=parse --filter name=present --limit 1"), "present, 4, 81000000, 81000000");
    assert_eq!(lake.view("tasks --group-by Kind", "task_totals", "kind count"), "frame, 4; task, 3");
}

#[test]
fn wrong_usage_has_status_2_and_names_the_choices() {
    let lake = Lake::of("@csv");
    for (arguments, words) in [
        ("report nothing", "the reports are summary, hotspots"),
        ("report tasks --group-by colour", "it has name, domain"),
        ("report disk-io --filter function=main", "it has device, op"),
        ("report tasks --filter pid=one", "pid takes a number"),
        ("report tasks --time-filter 3:1", "must end after it starts"),
        ("report callers", "needs the name of a function"),
        ("report disk-io --io-fast 5ms --io-slow 1ms", "--io-fast must not be above"),
        ("import @csv --clock sundial", "the clocks are local"),
    ] {
        lake.refuses(&format!("{arguments} -r result"), 2, words);
    }
}
