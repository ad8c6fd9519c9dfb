//! Chrome trace JSON.

use crate::support::Lake;
use crate::support::text::{chrome, interval};

#[test]
fn times_are_exact_wherever_the_base_time_stands() {
    let events = r#""traceEvents": [{"ph": "X", "name": "a \"b\" \u00e9", "pid": 1, "tid": 2, "ts": 134584320038.733, "dur": 0.001}]"#;
    let base = r#""baseTimeNanoseconds": 1798746264000000000"#;
    for file in [format!("{{{base}, {events}}}"), format!("{{{events}, {base}}}")] {
        let lake = Lake::with(file);
        assert_eq!(
            lake.sql("SELECT name, tasks.ts, tasks.dur, clock FROM tasks JOIN sources USING (source)"),
            "a \"b\" é, 1798880848320038733, 1, utc"
        );
    }
}

#[test]
fn a_base_time_that_comes_late_or_changes_moves_the_rows_already_written() {
    let event = |us| format!(r#"{{"ph": "X", "name": "e", "pid": 1, "tid": 1, "ts": {us}, "dur": 1}}"#);
    let events = format!(r#""traceEvents": [{}]"#, (0..200_000).map(event).collect::<Vec<_>>().join(","));
    let base = |ns: i64| format!(r#""baseTimeNanoseconds": {ns}"#);
    for keys in [[&base(7), &events].as_slice(), &[&events, &base(7)], &[&base(500), &events, &base(7)]] {
        let lake = Lake::with(format!("{{{}}}", keys.iter().map(|key| key.as_str()).collect::<Vec<_>>().join(",")));
        assert_eq!(
            lake.sql("SELECT min(ts), max(ts), count(*) FILTER (WHERE ts % 1000 = 7) FROM tasks"),
            "7, 199999007, 200000"
        );
    }
    let lake = Lake::new();
    lake.write("late.json", format!("{{{}, {events}}}", base(i64::MAX - 5)));
    lake.refuses("import late.json -r result", 1, "late.json: its times do not fit");
}

#[test]
fn what_looks_like_the_end_of_an_event_does_not_mislead_the_parallel_reader() {
    let mut random = fastrand::Rng::with_seed(10);
    let traps = [
        r#""text": "}, {\"ph\": \"X\", \"ts\": 1, \"dur\": 9}, {""#,
        r#""list": [{"a": 1}, {"ph": "X", "ts": 1, "dur": 9}, {"b": []}]"#,
    ];
    let event = |us: i64| {
        let args: Vec<_> = (0..random.usize(1..9)).map(|_| random.choice(traps).unwrap()).collect();
        format!(
            r#"{{"args": {{{}}}, "ph": "X", "name": "e", "pid": 1, "tid": 1, "ts": {us}, "dur": 1}}"#,
            args.join(",")
        )
    };
    let lake = Lake::with(chrome(&(0..30_000).map(event).collect::<Vec<_>>()));
    assert_eq!(
        lake.sql("SELECT count(DISTINCT ts), sum(dur), (SELECT count(*) FROM diagnostics) FROM tasks"),
        "30000, 30000000, 0"
    );
}

#[test]
fn work_finds_its_launch_before_or_after_it() {
    let lake = Lake::with(chrome(&[
        interval("kernel", "early", 20, 5, 1),
        interval("cuda_runtime", "cudaGraphLaunch", 10, 2, 1),
        interval("kernel", "late", 30, 5, 1),
        interval("gpu_memset", "orphan", 40, 5, 9),
        interval("gpu_user_annotation", "not work", 20, 50, 0),
    ]));
    assert_eq!(
        lake.sql("SELECT name, kind, submit_ts, tid FROM gpu_tasks ORDER BY ts"),
        "early, kernel, 10000, 7; late, kernel, 10000, 7; orphan, fill, , "
    );
}

#[test]
fn a_damaged_event_costs_only_itself() {
    let events = [
        interval("cpu_op", "a", 1, 1, 0),
        r#"{"ph": "X", "ts": oops}"#.to_owned(),
        interval("cpu_op", "b", 2, -1, 0),
        interval("cpu_op", "c", 3, 1, 0),
    ];
    let lake = Lake::with(chrome(&events));
    assert_eq!(lake.sql("SELECT name FROM tasks ORDER BY ts"), "a; c");
    assert_eq!(lake.sql("SELECT kind, count FROM diagnostics"), "bad_record, 2");
}
