//! ftrace text, the trackers, and the reports on the whole system.

use std::io::Write;

use crate::support::text::{block, event, switch, wakeup};
use crate::support::{Lake, assert_says};

const STATES: &str = "SELECT tid, state, ts / 1000, dur / 1000, clipped FROM thread_states ORDER BY tid, ts";

#[test]
fn thread_states_reach_to_the_edges_of_the_trace() {
    let trace = [
        event(100, 1, 9, "tick: n=1"),
        switch(110, 0, 1, "D", 2),
        wakeup(150, 0, 2, 1),
        switch(160, 0, 2, "R+", 1),
        switch(170, 0, 1, "Z", 2),
        event(200, 0, 2, "tick: n=2"),
    ];
    let lake = Lake::with(trace.concat());
    let expected = "1, running, 100, 10, true; 1, blocked, 110, 40, false; 1, runnable, 150, 10, false; 1, running, 160, 10, false; \
        2, running, 110, 50, false; 2, runnable, 160, 10, false; 2, running, 170, 30, true; 9, running, 100, 100, true";
    assert_eq!(lake.sql(STATES), expected);
    assert_eq!(lake.sql("SELECT waker_tid FROM thread_states WHERE state = 'blocked'"), "2");
    assert_eq!(lake.sql("SELECT cpu, percent, switches FROM cpu_use"), "0, 100.0, 2; 1, 100.0, 0");
}

#[test]
fn unknown_events_get_typed_columns_that_widen_across_chunks_and_sources() {
    let lake = Lake::with(
        (0..40_000).map(|us| event(us, 0, 1, "Probe: size=7 cpu=3")).collect::<String>()
            + &event(40_000, 0, 1, "Probe: size=1.5 who=a b"),
    );
    assert_eq!(
        lake.sql("SELECT sum(size), max(who), sum(field_cpu), max(cpu) FROM ftrace.probe"),
        "280001.5, a b, 120000, 0"
    );
    lake.add("more.txt", event(50_000, 0, 1, "Probe: size=large"), "--host other");
    assert_eq!(
        lake.sql("SELECT size, count(*) FROM ftrace.probe WHERE ts >= 40000000 GROUP BY 1 ORDER BY 1"),
        "1.5, 1; large, 1"
    );
    assert_eq!(lake.sql("SELECT DISTINCT name, comm FROM events"), "Probe, t1");
}

#[test]
fn markers_become_tasks_and_counters() {
    let marks = ["B|7|draw", "B|7|a|b", "C|7|queue|3", "S|7|load|1", "E", "E|7", "F|7|load|1", "E", "x=1 y=2"];
    let lake = Lake::with(
        (1..).zip(marks).map(|(us, mark)| event(us, 0, 8, &format!("tracing_mark_write: {mark}"))).collect::<String>(),
    );
    assert_eq!(
        lake.sql("SELECT name, ts, dur, pid, tid FROM tasks ORDER BY ts"),
        "draw, 1000, 5000, 7, 8; a|b, 2000, 3000, 7, 8; load, 4000, 3000, 7, "
    );
    assert_eq!(lake.sql("SELECT name, value, kind FROM counters"), "queue, 3.0, level");
    assert_eq!(lake.sql("SELECT kind, count FROM diagnostics"), "unpaired, 1");
}

#[test]
fn android_wrappers_give_the_events_inside() {
    let trace = switch(10, 0, 1, "S", 2) + &switch(20, 0, 2, "S", 1);
    let mut zlib =
        flate2::write::ZlibEncoder::new(b"capturing trace... done\nTRACE:\n".to_vec(), flate2::Compression::fast());
    zlib.write_all(trace.as_bytes()).unwrap();
    let page = |body: String| {
        format!(
            "<!DOCTYPE html>\n<title>Android System Trace</title>\n<script>var example = '\n{}';</script>\n{body}</html>",
            switch(1, 0, 5, "S", 6)
        )
    };
    let new = page(format!("<!-- BEGIN TRACE -->\n<script class=\"trace-data\">\n{trace}</script>\n"));
    let old = page(format!("<script>var linuxPerfData = \"\\\n{}\\n\";\n</script>\n", trace.replace('\n', "\\n\\\n")));
    for wrapped in [zlib.finish().unwrap(), new.into_bytes(), old.into_bytes()] {
        assert_eq!(
            Lake::with(wrapped).sql("SELECT prev_pid, next_prio FROM ftrace.sched_switch ORDER BY ts"),
            "1, 120; 2, 120"
        );
    }
}

#[test]
fn nothing_is_paired_across_a_gap_and_rates_use_only_covered_time() {
    let trace = [
        block(0, 1, "rq_issue", "8,0 R 8 8"),
        block(100, 1, "rq_complete", "8,0 R 8 8"),
        block(150, 1, "rq_issue", "8,0 R 64 8"),
        switch(160, 0, 1, "S", 0),
        event(200, 1, 0, "tick: n=1"),
        // On CPU 1, from here to 900, this request completed and was issued again, and thread 1 ran.
        block(500, 0, "rq_complete", "8,0 R 64 8"),
        switch(600, 0, 0, "R", 1),
        "CPU:1 [LOST 12 EVENTS]\n".to_owned(),
        event(900, 1, 0, "tick: n=2"),
        switch(1100, 0, 1, "S", 0),
    ];
    let lake = Lake::with(trace.concat());
    assert_eq!(
        lake.sql("SELECT ts / 1000, dur / 1000 FROM coverage WHERE kind = 'block' ORDER BY 1"),
        "0, 200; 900, 200"
    );
    assert_eq!(lake.sql("SELECT requests, percent FROM io_devices"), "1, 25.0");
    assert_eq!(lake.sql(STATES), "1, running, 0, 160, true; 1, running, 600, 500, false; 1, sleeping, 1100, 0, true");
    assert_eq!(lake.sql("SELECT percent FROM cpu_use"), "90.0");
    assert_says(&lake.report("disk-io"), &["12 event(s) or more were lost"]);
    // The sum of the file's LOST lines.
    assert_eq!(
        Lake::of("@lab/overflow-midstream").sql("SELECT count FROM diagnostics WHERE kind = 'lost_events'"),
        "24760"
    );
}

#[test]
fn interrupts_and_power_states_agree_with_a_count_over_trace_cmd_report() {
    let lake = Lake::of("@lab/power");
    assert_eq!(lake.sql("SELECT name, count, total_ns FROM irq_totals WHERE irq = 26"), "virtio2-req.1, 2, 158685");
    assert_eq!(
        lake.sql("SELECT entries, total_ns FROM idle_residency WHERE scope = 'cpu0' AND state = '2'"),
        "28, 67399553"
    );
    assert_eq!(lake.sql("SELECT total_ns FROM frequency_residency WHERE mhz = 1600"), "518254862");
    assert_eq!(lake.sql("SELECT sum(dur) FROM thread_states WHERE tid = 546 AND state = 'running'"), "2009173665");
}

#[test]
fn each_wakeup_from_idle_has_a_cause() {
    let idle = |us, state: u32| event(us, 0, 0, &format!("cpu_idle: state={state} cpu_id=0"));
    let handler = |us, entry: &str, exit: &str| event(us, 0, 0, entry) + &event(us + 1, 0, 0, exit);
    let disk = |us| handler(us, "irq_handler_entry: irq=9 name=disk", "irq_handler_exit: irq=9 ret=handled");
    let trace = [
        [idle(0, 1), disk(990), idle(1000, u32::MAX)],
        [idle(1100, 1), idle(2000, u32::MAX), disk(2010)],
        [
            idle(2300, 1),
            handler(2990, "local_timer_entry: vector=236", "local_timer_exit: vector=236"),
            idle(3000, u32::MAX),
        ],
        [idle(3020, 1), idle(4000, u32::MAX), switch(4010, 0, 0, "R", 5)],
        [switch(4500, 0, 5, "S", 0), idle(4510, 1), idle(5000, u32::MAX)],
    ];
    let lake = Lake::with(trace.concat().concat());
    assert_eq!(lake.sql("SELECT cause, count FROM wakeups"), "interrupt, 2; task, 1; timer, 1; unknown, 1");
    assert_eq!(lake.sql("SELECT handler, wakeups, awake_ns FROM sleep_costs LIMIT 1"), "disk, 2, 400000");
    assert_says(
        &lake.report("system-overview"),
        &["the handler that costs the most sleep is disk, with 40.0 % of the wakeups"],
    );
}

#[test]
fn the_waker_is_the_thread_or_handler_that_ended_the_most_waiting() {
    let irq = |us, edge: &str| event(us, 0, 2, &format!("irq_handler_{edge}"));
    let by_thread = |us, until| switch(us, 0, 1, "S", 2) + &wakeup(until, 0, 2, 1) + &switch(until + 5, 0, 2, "R", 1);
    let by_handler = |us, until| {
        let handled = irq(until - 1, "entry: irq=9 name=net") + &wakeup(until, 0, 2, 1);
        switch(us, 0, 1, "S", 2)
            + &handled
            + &irq(until + 1, "exit: irq=9 ret=handled")
            + &switch(until + 5, 0, 2, "R", 1)
    };
    for (thread_until, waker) in [(490, "interrupt net"), (530, "t2 (tid 2)")] {
        let lake = Lake::with(by_handler(100, 160) + &by_handler(200, 260) + &by_thread(400, thread_until));
        assert_eq!(lake.sql("SELECT waker FROM thread_waits WHERE tid = 1"), waker);
    }
}

#[test]
fn latency_splits_a_slow_task_and_names_its_waker() {
    let mark = |us, text: &str| event(us, 0, 1, &format!("tracing_mark_write: {text}"));
    let quick = |us| mark(us, "B|1|request") + &mark(us + 10, "E");
    let trace = [
        quick(0),
        quick(20),
        mark(100, "B|1|request"),
        event(110, 0, 1, "irq_handler_entry: irq=9 name=net")
            + &event(115, 0, 1, "irq_handler_exit: irq=9 ret=handled"),
        block(120, 1, "rq_issue", "8,0 R 8 8"),
        switch(130, 0, 1, "D", 2),
        block(230, 2, "rq_complete", "8,0 R 8 8"),
        wakeup(630, 0, 2, 1),
        switch(650, 0, 2, "R", 1),
        mark(700, "E"),
    ];
    let lake = Lake::with(trace.concat());
    let parts = "SELECT which, running_ns, runnable_ns, io_ns, interrupt_ns, other_ns, waker FROM slow_tasks";
    assert_eq!(lake.sql(parts), "slowest, 75000, 20000, 100000, 5000, 400000, t2 (tid 2); median, 10000, 0, 0, 0, 0, ");
    assert_says(
        &lake.report("latency"),
        &[
            "The slowest request took 600 µs, against a median of 10.0 µs",
            "400 µs, is other waiting; it was woken by t2",
        ],
    );
    assert_eq!(
        lake.view("latency --filter tid=1 --time-filter 200us:640us", "thread_waits", "io_ns other_ns runnable_ns"),
        "30000, 400000, 10000"
    );
}
