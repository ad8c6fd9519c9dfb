//! Block requests, and I/O against compute.

use crate::support::text::{block, event, switch};
use crate::support::{Lake, assert_says, content};

const REQUESTS: &str = "SELECT op, tid, bytes / 512, queue_ns / 1000, dur / 1000 FROM io_requests ORDER BY ts";

#[test]
fn a_real_trace_agrees_with_a_direct_count_and_with_its_workload() {
    let lake = Lake::of("@lab/io-bound/trace.txt.zst");
    let device = "SELECT device, requests, write_bytes, busy_ns, p50_ns, p99_ns, max_ns FROM io_devices";
    assert_eq!(lake.sql(device), "254,32, 400, 26214400, 1852494000, 7918000, 12200000, 14016000");
    // A kworker issues every one of these writes.
    assert_eq!(lake.sql("SELECT thread, requests FROM io_threads"), "writer-0, 300; writer-1, 100");
    assert_says(
        &lake.report("disk-io"),
        &["phases (pid 221) is I/O-bound", "Device 254,32 is saturated", "writer-0 (tid 222) moves 75.0 %"],
    );
    assert_eq!(
        lake.view("disk-io --filter thread=writer-1 --group-by device,op", "io_totals", "device op requests"),
        "254,32, write, 100"
    );
}

#[test]
fn functions_are_credited_with_the_requests_that_they_asked_for() {
    let lake = Lake::of("@lab/callers --search-dir @lab/symfs");
    assert_eq!(
        lake.sql("SELECT function, requests, bytes FROM io_callers WHERE is_own"),
        "main, 400, 7782400; append_journal, 300, 1228800; load_index, 100, 6553600"
    );
}

#[test]
fn merges_splits_requeues_flushes_and_discards() {
    type Line = (i64, i32, &'static str, &'static str);
    let cases: [(&[Line], &str); 5] = [
        (
            &[
                (1, 1, "bio_queue", "W 16 8"),
                (2, 2, "bio_queue", "W 8 8"),
                (3, 2, "bio_frontmerge", "W 8 8"),
                (5, 9, "rq_issue", "W 8 16"),
                (9, 0, "rq_complete", "W 8 16"),
                (20, 3, "bio_queue", "W 16 8"),
                (21, 9, "rq_issue", "W 16 8"),
                (22, 0, "rq_complete", "W 16 8"),
            ],
            "write, 1, 16, 4, 4; write, 3, 8, 1, 1",
        ),
        (
            &[
                (1, 1, "bio_queue", "R 0 24"),
                (2, 9, "rq_issue", "R 0 16"),
                (3, 9, "rq_issue", "R 16 8"),
                (5, 0, "rq_complete", "R 16 8"),
                (7, 0, "rq_complete", "R 0 16"),
            ],
            "read, 1, 16, 1, 5; read, 1, 8, 2, 2",
        ),
        (
            &[
                (1, 1, "bio_queue", "R 8 8"),
                (2, 1, "rq_issue", "R 8 8"),
                (3, 1, "rq_requeue", "R 8 8"),
                (6, 9, "rq_issue", "R 8 8"),
                (7, 0, "rq_complete", "R 8 8"),
            ],
            "read, 1, 8, 5, 1",
        ),
        (
            &[
                (1, 1, "bio_queue", "FWS 0 0"),
                (2, 9, "rq_issue", "FF 0 0"),
                (5, 0, "rq_complete", "FF 18446744073709551615 0"),
                (6, 0, "rq_complete", "WS 0 0"),
            ],
            "flush, 1, 0, 1, 3",
        ),
        (&[(1, 1, "rq_issue", "DS 8 2048"), (4, 0, "rq_complete", "DS 8 2048")], "discard, 1, 2048, , 3"),
    ];
    for (steps, expected) in cases {
        let lake = Lake::with(
            steps
                .iter()
                .map(|(us, tid, stage, request)| block(*us, *tid, stage, &format!("8,0 {request}")))
                .collect::<String>(),
        );
        assert_eq!((lake.sql(REQUESTS).as_str(), lake.sql("SELECT kind FROM diagnostics").as_str()), (expected, ""));
    }
}

#[test]
fn io_through_stacked_devices_counts_once_for_the_thread_that_asked() {
    let trace = [
        // A bio passes through device-mapper to a worker, which sends it to a partition.
        block(1, 1, "bio_queue", "253,0 W 8 8"),
        event(2, 0, 9, "block_bio_remap: 8,0 W 108 + 8 <- (253,0) 8"),
        event(3, 0, 9, "block_bio_remap: 8,0 W 2156 + 8 <- (8,1) 108"),
        block(4, 9, "bio_queue", "8,0 W 2156 8"),
        block(5, 9, "rq_issue", "8,0 W 2156 8"),
        block(8, 0, "rq_complete", "8,0 W 2156 8"),
        // With multipath, both devices have a request.
        block(10, 2, "rq_issue", "253,1 R 0 8"),
        event(11, 0, 9, "block_rq_remap: 8,16 R 0 + 8 <- (253,1) 0 1"),
        block(12, 9, "rq_issue", "8,16 R 0 8"),
        block(15, 0, "rq_complete", "8,16 R 0 8"),
        block(16, 0, "rq_complete", "253,1 R 0 8"),
    ];
    let lake = Lake::with(trace.concat());
    assert_eq!(lake.sql("SELECT tid, requests, bytes FROM io_threads"), "1, 1, 4096; 2, 1, 4096");
    assert_says(&lake.report("disk-io"), &["There is no verdict", "Record sched_switch"]);
}

#[test]
fn a_fio_run_agrees_with_diskstats() {
    let counters = |file: &str| -> Vec<Vec<i64>> {
        let text = String::from_utf8(content(&format!("lab/fio/diskstats.{file}"))).unwrap();
        let disks = text.lines().filter(|line| line.contains(" vdb ") || line.contains(" vdc "));
        disks.map(|line| line.split_whitespace().skip(3).map(|count| count.parse().unwrap()).collect()).collect()
    };
    // Reads, sectors read, sectors written, discards, sectors discarded and flushes.
    let increase = |(before, after): (&Vec<i64>, &Vec<i64>)| {
        [0, 2, 6, 11, 13, 15].map(|field| (after[field] - before[field]).to_string()).join(", ")
    };
    let expected: Vec<_> = counters("before").iter().zip(&counters("after")).map(increase).collect();
    let of = |op: &str, figure: &str| format!("sum(CASE op WHEN '{op}' THEN {figure} ELSE 0 END)");
    let figures = [
        ("read", "1"),
        ("read", "bytes / 512"),
        ("write", "bytes / 512"),
        ("discard", "1"),
        ("discard", "bytes / 512"),
        ("flush", "1"),
    ];
    let figures = figures.map(|(op, figure)| of(op, figure)).join(", ");
    let lake = Lake::of("@lab/fio/trace.dat");
    assert_eq!(
        lake.sql(&format!(
            "SELECT {figures} FROM io_requests WHERE device IN ('254,16', '254,32') GROUP BY device ORDER BY device"
        )),
        expected.join("; ")
    );
}

#[test]
fn each_instant_is_io_compute_overlap_or_idle() {
    let mut random = fastrand::Rng::with_seed(11);
    for _ in 0..5 {
        // Each microsecond thread 1 may leave or take its CPU, and its one request may begin or end.
        let (mut trace, mut runs, mut in_flight, mut time) = (switch(0, 0, 0, "R", 1), true, false, [0i64; 4]);
        for us in 1..300 {
            time[usize::from(runs) + 2 * usize::from(in_flight)] += 1;
            if (in_flight || runs) && random.u8(..8) == 0 || us == 299 && in_flight {
                trace += &block(us, i32::from(runs), if in_flight { "rq_complete" } else { "rq_issue" }, "8,0 W 8 8");
                in_flight = !in_flight && us < 299;
            }
            if random.u8(..6) == 0 || us == 299 {
                trace += &if runs { switch(us, 0, 1, "S", 0) } else { switch(us, 0, 0, "R", 1) };
                runs = !runs;
            }
        }
        let [_, compute, io, overlap] = time;
        let active = compute + io + overlap;
        let bound = if 3 * io >= 2 * active {
            "io"
        } else if 3 * compute >= 2 * active {
            "compute"
        } else {
            "mixed"
        };
        let query = "SELECT bound, io_ns / 1000, compute_ns / 1000, overlap_ns / 1000, CAST(max_speedup * 1000 AS BIGINT), io_wait_ns / 1000 FROM io_verdict";
        assert_eq!(
            Lake::with(trace).sql(query),
            format!("{bound}, {io}, {compute}, {overlap}, {}, {io}", 1000 * active / (io.max(compute) + overlap))
        );
    }
}

#[test]
fn latency_classes_percentiles_and_depth() {
    // Requests of 1 to 100 µs, all issued at once.
    let steps =
        (1..=100).map(|number| (0, "rq_issue", number)).chain((1..=100).map(|number| (number, "rq_complete", number)));
    let lake = Lake::with(
        steps.map(|(us, stage, number)| block(us, 1, stage, &format!("8,0 R {} 8", number * 8))).collect::<String>(),
    );
    assert_eq!(
        lake.sql("SELECT busy_ns, p50_ns, p99_ns, max_ns, mean_depth, iops FROM io_devices"),
        "100000, 50000, 99000, 100000, 50.5, 1000000.0"
    );
    assert_eq!(lake.view("disk-io --io-fast 10us --io-slow 90us", "io_latency", "fast good slow"), "9, 81, 10");
    assert_eq!(
        lake.sql("SELECT from_ns, requests FROM io_histogram"),
        "1000, 2; 3000, 7; 10000, 20; 30000, 70; 100000, 1"
    );
    assert_eq!(lake.sql("SELECT sector FROM io_slowest LIMIT 2"), "800; 792");
    assert_eq!(lake.number("SELECT CAST(round(sum(iops * dur) / 1e9) AS BIGINT) FROM io_over_time"), 100);
    // A time filter clips busy time, but no request's latency.
    assert_eq!(
        lake.view("disk-io --time-filter 90us:95us", "io_devices", "requests busy_ns max_ns"),
        "10, 5000, 100000"
    );
}
