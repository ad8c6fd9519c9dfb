//! Perfetto traces that are built here, so that their answers are known.

use std::io::Write;

use crate::support::protobuf::{bytes, message, number, numbers, packed};
use crate::support::{Lake, assert_says};

const MS: u64 = 1_000_000;

fn packet(fields: &[Vec<u8>]) -> Vec<u8> {
    message(1, fields)
}

fn bundle(cpu: u64, fields: &[Vec<u8>]) -> Vec<u8> {
    packet(&[message(1, &[number(1, cpu), fields.concat()])])
}

fn event(ms: u64, tid: u64, content: Vec<u8>) -> Vec<u8> {
    message(2, &[number(1, ms * MS), number(2, tid), content])
}

fn plain_switch(ms: u64, prev: u64, state: u64, next: u64) -> Vec<u8> {
    let fields = [
        bytes(1, format!("t{prev}")),
        number(2, prev),
        number(3, 120),
        number(4, state),
        bytes(5, format!("t{next}")),
        number(6, next),
        number(7, 120),
    ];
    event(ms, prev, message(4, &fields))
}

/// Each is the time, the state of the thread that leaves, and the thread that comes.
fn compact_switches(switches: &[[u64; 3]]) -> Vec<u8> {
    let steps = switches.iter().scan(0, |last, [ms, ..]| Some((ms - std::mem::replace(last, *ms)) * MS));
    let names: Vec<_> = (0..10).flat_map(|tid| bytes(5, format!("t{tid}"))).collect();
    let column = |id, at: usize| packed(id, switches.iter().map(|switch| switch[at]));
    message(
        4,
        &[names, packed(1, steps), column(2, 1), column(3, 2), packed(4, switches.iter().map(|_| 120)), column(6, 2)],
    )
}

/// Every kind of packet that is read, with a bundle of CPU 1 written long after its time.
pub fn device() -> Vec<u8> {
    let request = |id| message(id, &[number(1, 0x10300), number(2, 64), number(3, 8), bytes(5, "W")]);
    let lock = |id, name| message(id, &[bytes(1, name)]);
    let freeze = |start| message(113, &[bytes(1, "timekeeping_freeze"), number(3, start)]);
    let rail = |ms, microjoules| packet(&[message(40, &[numbers(2, &[0, ms, microjoules])])]);
    let battery = |ms, charge| {
        packet(&[
            number(8, ms * MS),
            message(38, &[number(1, charge), number(3, -200_000i64 as u64), number(7, 4_000_000)]),
        ])
    };
    let named = |kind, id, name| message(kind, &[number(1, id), bytes(2, name)]);
    let sample = |ms: u64| packet(&[number(8, (ms - 500) * MS), number(10, 2), numbers(66, &[0, 5, 5, 1])]);
    [
        packet(&[message(
            6,
            &[numbers(1, &[6, 1000 * MS]), numbers(1, &[5, 500 * MS]), numbers(1, &[1, 1_700_000_000_000 * MS])],
        )]),
        packet(&[message(
            2,
            &[
                message(1, &[number(1, 5), bytes(3, "com.example.application"), bytes(3, "--token=SECRET")]),
                message(2, &[number(1, 6), number(3, 5)]),
            ],
        )]),
        packet(&[message(40, &[message(1, &[number(1, 0), bytes(2, "VDD_CPU"), bytes(3, "CPU")])])]),
        rail(1000, 7_000_000),
        battery(1000, 3_000_000),
        bundle(
            0,
            &[
                compact_switches(&[[1000, 0, 5], [1100, 2, 0]]),
                event(1010, 5, message(3, &[bytes(2, "B|5|draw\n")])),
                event(1090, 5, request(45)),
            ],
        ),
        bundle(
            0,
            &[
                compact_switches(&[[1150, 0, 5], [1200, 1, 0]]),
                event(1160, 5, message(3, &[bytes(2, "E|5\n")])),
                event(1170, 5, lock(404, "radio")),
            ],
        ),
        bundle(
            0,
            &[
                event(1300, 0, lock(404, "alarm")),
                event(1370, 0, lock(405, "radio")),
                event(1400, 0, lock(405, "alarm")),
            ],
        ),
        bundle(0, &[event(1500, 0, freeze(1)), event(2000, 0, freeze(0)), event(2000, 0, message(313, &[]))]),
        bundle(
            1,
            &[
                event(1138, 0, message(36, &[number(1, 9), bytes(2, "ufs")])),
                event(1140, 0, request(125)),
                event(1141, 0, numbers(37, &[9, 1])),
            ],
        ),
        bundle(
            1,
            &[event(1142, 0, numbers(332, &[0, 800_000])), plain_switch(1210, 0, 0, 6), plain_switch(1240, 6, 1, 0)],
        ),
        packet(&[
            number(10, 2),
            number(13, 1),
            message(59, &[number(58, 5), message(12, &[message(1, &[number(2, 100), number(4, 1)])])]),
            message(
                12,
                &[
                    named(5, 1, "main"),
                    named(5, 2, "_ZN4Game4drawEv"),
                    named(17, 1, "system"),
                    named(17, 2, "libgame.so"),
                ],
            ),
            message(
                12,
                &[
                    message(19, &[number(1, 1), number(7, 1), number(7, 2)]),
                    numbers(6, &[1, 1, 1, 16]),
                    numbers(6, &[2, 2, 1, 32]),
                ],
            ),
            message(12, &[message(7, &[number(1, 1), number(2, 1), number(2, 2)])]),
        ]),
        [sample(1020), sample(1030), sample(1040)].concat(),
        packet(&[number(10, 2), message(66, &[number(17, 4)])]),
        packet(&[message(39, &[])]),
        rail(2000, 9_500_000),
        battery(2000, 2_998_000),
    ]
    .concat()
}

#[test]
fn every_kind_of_packet_gives_its_rows_plain_or_compressed() {
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
    zlib.write_all(&device()).unwrap();
    let zstd = zstd::encode_all(&device()[..], 1).unwrap();
    for trace in [device(), packet(&[bytes(50, zlib.finish().unwrap())]), packet(&[bytes(133, &zstd)]), zstd] {
        let lake = Lake::with(trace);
        let spells = "SELECT tid, state, dur / 1000000 FROM thread_states WHERE NOT clipped ORDER BY ts";
        assert_eq!(lake.sql(spells), "5, running, 100; 5, blocked, 50; 5, running, 50; 6, running, 30");
        assert_eq!(lake.sql("SELECT device, op, bytes, dur, tid FROM io_requests"), "259,0, write, 4096, 50000000, 5");
        assert_eq!(
            lake.sql("SELECT name, dur FROM tasks UNION ALL SELECT name, dur FROM interrupts ORDER BY dur"),
            "ufs, 3000000; draw, 150000000"
        );
        assert_eq!(lake.sql("SELECT DISTINCT process, pid FROM threads"), "com.example.application, 5");
        assert_eq!(lake.sql("SELECT name, joules FROM energy"), "VDD_CPU, 2.5");
        assert_eq!(lake.sql("SELECT drained_mah, mean_ma, mean_watts FROM battery"), "2.0, -200.0, 0.8");
        assert_eq!(lake.sql("SELECT suspends, total_ns, percent FROM suspends"), "1, 500000000, 50.0");
        assert_eq!(
            lake.sql("SELECT name, total_ns, alone_ns FROM wakelocks"),
            "radio, 200000000, 130000000; alarm, 100000000, 30000000"
        );
        assert_eq!(lake.sql("SELECT value FROM counters WHERE scope = 'gpu0'"), "800.0");
        let samples = "SELECT min(ts), sum(dur), module, stack_text(source, stack) FROM samples GROUP BY 3, 4";
        assert_eq!(lake.sql(samples), "1020000000, 30000000, libgame.so, main;Game::draw");
        assert_eq!(lake.sql("SELECT count FROM diagnostics WHERE kind = 'lost_samples'"), "4");
        assert_eq!(
            lake.sql("SELECT name FROM metrics WHERE section = 'unused' ORDER BY 1"),
            "android_log packets; ftrace events with id 313"
        );
        assert_eq!(lake.sql("SELECT start FROM runs"), "2023-11-14T22:13:20");
        assert_says(
            &lake.report("platform-power-analysis"),
            &["battery loses 2 mAh", "suspended for 500 ms", "radio keeps it awake"],
        );
    }
}

#[test]
fn compact_and_plain_switches_give_the_same_spells_however_bundles_are_cut() {
    let mut random = fastrand::Rng::with_seed(10);
    let (mut compact, mut plain) = (Vec::new(), Vec::new());
    for cpu in 0..3 {
        let (mut ms, mut prev) = (1000, 0);
        let mut switches = vec![[ms, 0, 0]];
        for _ in 0..60_000 {
            let (state, next) = (random.u64(0..3), if prev == 0 { cpu * 3 + random.u64(1..4) } else { 0 });
            ms += random.u64(1..9);
            plain.extend(bundle(cpu, &[plain_switch(ms, std::mem::replace(&mut prev, next), state, next)]));
            switches.push([ms, state, next]);
        }
        compact.extend(switches.chunks(random.usize(200..900)).flat_map(|part| bundle(cpu, &[compact_switches(part)])));
    }
    let query =
        "SELECT tid, state, count(*), sum(dur) FROM thread_states WHERE NOT clipped GROUP BY 1, 2 ORDER BY 1, 2";
    let lake = Lake::with(compact);
    assert_eq!(lake.sql(query), Lake::with(plain).sql(query));
    assert_eq!(lake.number("SELECT count(*) FROM events"), 180_000);
}

#[test]
fn lost_events_leave_a_gap_and_are_counted() {
    let statistics = |phase, overrun| packet(&[message(34, &[number(1, phase), numbers(2, &[0, 0, overrun])])]);
    let before = bundle(0, &[compact_switches(&[[1000, 0, 5], [1100, 1, 6]])]);
    let after = bundle(0, &[number(3, 1), compact_switches(&[[1500, 1, 7], [1600, 1, 0]])]);
    let lake = Lake::with([statistics(1, 10), before, after, statistics(2, 52)].concat());
    assert_eq!(
        lake.sql("SELECT tid, dur FROM thread_states WHERE state = 'running' ORDER BY ts"),
        "5, 100000000; 7, 100000000"
    );
    assert_eq!(lake.sql("SELECT count FROM diagnostics WHERE kind = 'lost_events'"), "42");
    assert_eq!(lake.number("SELECT sum(dur) FROM coverage"), 200_000_000);
}

#[test]
fn a_compressed_packet_that_is_too_large_is_refused() {
    let lake = Lake::new();
    lake.write(
        "bomb",
        packet(&[bytes(133, zstd::encode_all(std::io::Read::take(std::io::repeat(0), 200 << 20), 1).unwrap())]),
    );
    lake.refuses("import bomb", 1, "past the limit of 128 MiB");
}
