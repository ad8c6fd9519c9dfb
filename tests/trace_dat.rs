//! trace.dat.

use crate::support::trace_dat::TraceDat;
use crate::support::{Lake, Packer};

#[test]
fn text_and_binary_forms_give_the_same_rows_but_for_rounding() {
    let [text, binary] = ["txt", "dat"].map(|form| Lake::of(&format!("@lab/io-bound/trace.{form}.zst")));
    let events = binary.sql("SELECT DISTINCT 'ftrace.' || name FROM events");
    for table in events.split("; ").chain(["thread_states", "interrupts", "io_requests", "power_states"]) {
        let lengths = match table {
            "io_requests" => ", dur, queue_ns",
            _ if table.starts_with("ftrace.") => "",
            _ => ", dur",
        };
        let query = format!("SELECT (ts + 500) / 1000, * EXCEPT (ts{lengths}) FROM {table}");
        let [text, binary] = [&text, &binary].map(|lake| {
            let mut rows: Vec<_> = lake.query(&query, "csv").stdout.lines().map(str::to_owned).collect();
            rows.sort();
            rows
        });
        assert_eq!(text.iter().zip(&binary).find(|(text, binary)| text != binary), None, "{table}");
        assert!(text.len() == binary.len() && text.len() > 1, "{table}");
    }
    // From a count over `trace-cmd report -t`.
    assert_eq!(binary.sql("SELECT busy_ns, p50_ns FROM io_devices"), "1852485194, 7918050");
}

#[test]
fn either_byte_order_and_word_size() {
    let long_note = "n".repeat(200);
    for (is_big_endian, long_size) in [(false, 4), (false, 8), (true, 4), (true, 8)] {
        let file = TraceDat { is_big_endian, long_size, ..TraceDat::default() }.file(&[
            (100, -3, "a"),
            (150, 4, &long_note),
            (1 << 40, 5, ""),
        ]);
        let expected = "100, 42, prober, -3, 1; 150, 42, prober, 4, 200; 1099511627776, 42, prober, 5, 0";
        assert_eq!(
            Lake::with(file).sql("SELECT ts, tid, common_comm, level, length(note) FROM ftrace.probe ORDER BY ts"),
            expected
        );
    }
}

#[test]
fn options_move_and_scale_times_as_in_trace_cmd() {
    let packed = |values: &[(u64, usize)]| Packer::default().put(values).bytes.clone();
    // For one CPU: at 0 the host is 10 ahead, and at 2,000 it is 30 ahead.
    let host_sync = packed(&[(0, 8), (1, 4), (1, 4), (2, 4), (0, 8), (2000, 8), (10, 8), (30, 8), (1, 8), (1, 8)]);
    for (options, expected) in [
        (vec![(99, b"unknown".to_vec()), (7, b"-250\0".to_vec())], "750, local"),
        (vec![(1, b"0x10\0".to_vec())], "17000, utc"),
        (vec![(14, packed(&[(3, 4), (1, 4), (0, 8)])), (4, b"local [x86-tsc]\0".to_vec())], "1500, tsc"),
        (vec![(12, host_sync)], "1020, unknown"),
    ] {
        let file = TraceDat { long_size: 8, options, ..TraceDat::default() }.file(&[(1000, 0, "")]);
        assert_eq!(Lake::with(file).sql("SELECT events.ts, clock FROM events, sources"), expected);
    }
}

#[test]
fn instances_and_markers() {
    // The counts are from `trace-cmd report`.
    for name in ["v6.dat.zst", "v7.dat"] {
        let lake = Lake::of(&format!("@lab/instances/{name}"));
        assert_eq!(
            lake.sql("SELECT name, count(*) FROM events GROUP BY 1 ORDER BY 1"),
            "block_rq_complete, 8; block_rq_issue, 8; sched_process_exec, 3; tracing_mark_write, 2",
            "{name}"
        );
        assert_eq!(lake.sql("SELECT name, dur > 100000000 FROM tasks"), "nap, true");
    }
}
