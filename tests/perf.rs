//! perf.data in its forms, and `perf script` text.

use crate::support::perf_data::{BRANCHES, CPU_CLOCK, Event, PerfData, READ, REGISTERS_AND_STACK, USER};
use crate::support::{Lake, assert_says, content};

/// Where the tests map `hotspots`, and its functions as `nm` lists them.
pub const BASE: u64 = 0x5500_0000_0000;
pub const MAIN: u64 = BASE + 0x1104;
pub const WALK_TREE: u64 = BASE + 0x1604;
pub const STAGE_RENDER: u64 = BASE + 0x1804;

/// Process 7, running `hotspots`.
pub fn recording(events: &[Event], is_big_endian: bool) -> PerfData {
    let mut data = PerfData::new(events, is_big_endian);
    data.exec(1, 7, "hotspots").map(2, 7, BASE, "/srv/demo/hotspots");
    data
}

fn named(file: Vec<u8>) -> Lake {
    let lake = Lake::new();
    lake.add("perf.data", file, "--search-dir @lab/symfs");
    lake
}

/// Each sample's functions, innermost first.
const STACKS: &str = "SELECT string_agg(function, ' ' ORDER BY depth), bool_or(truncated)
    FROM (SELECT ts, truncated, unnest(locations) AS location, unnest(range(CAST(cardinality(locations) AS BIGINT))) AS depth
        FROM samples JOIN stacks USING (stack)) frames
    JOIN locations USING (location) GROUP BY ts ORDER BY ts";

#[test]
fn each_kind_of_file_has_the_counts_of_perf_report() {
    // Samples, then `multiply_matrix` itself and with its callees, from `perf report` and `perf script`.
    for (name, expected) in
        [("fp", "2228, 868, 877"), ("dwarf", "667, 270, 272"), ("zstd", "2325, 910, 918"), ("pipe", "2282, 910, 921")]
    {
        let lake = Lake::of(&format!("@lab/hotspots/{name}.perf.data.zst --search-dir @lab/symfs"));
        let query = "SELECT (SELECT count(*) FROM samples), self_samples, samples FROM hotspots_total WHERE function = 'multiply_matrix'";
        assert_eq!(lake.sql(query), expected, "{name}");
        assert!(
            lake.number("SELECT CAST(percent AS BIGINT) FROM hotspots_total WHERE function = 'thread_main'") >= 98,
            "{name}"
        );
    }
}

#[test]
fn mappings_follow_fork_and_exec_in_either_byte_order() {
    for is_big_endian in [false, true] {
        let mut data = recording(&[CPU_CLOCK], is_big_endian);
        // The records are not in order of time, as with several CPUs.
        data.sample(40, 8, &[USER, WALK_TREE, MAIN])
            .sample(41, 7, &[USER, WALK_TREE])
            .sample(60, 8, &[USER, WALK_TREE])
            .sample(5, 7, &[USER, MAIN]);
        data.exec(50, 8, "other").map(30, 7, BASE, "/lib/later.so").fork(20, 7, 8);
        let lake = named(data.file());
        let expected = "7, hotspots, hotspots, main; 8, hotspots, hotspots, walk_tree; 7, hotspots, later.so, [unknown]; 8, other, [unknown], [unknown]";
        assert_eq!(lake.sql("SELECT pid, comm, module, function FROM samples ORDER BY ts"), expected);
        assert_eq!(lake.sql("SELECT host, clock FROM sources"), "test, mono");
    }
}

#[test]
fn a_recording_that_was_killed_yields_its_samples() {
    let mut file = content("lab/hotspots/fp.perf.data.zst");
    let word = |at: usize| u64::from_le_bytes(file[at..at + 8].try_into().unwrap()) as usize;
    file.truncate(word(40) + word(48));
    file[48..56].fill(0);
    let lake = named(file);
    assert_eq!(lake.sql("SELECT event, samples FROM hotspots WHERE function = 'multiply_matrix'"), "cpu-clock, 868");
    assert_says(&lake.sql("SELECT message FROM diagnostics WHERE kind = 'truncated'"), &["perf did not finish it"]);
}

#[test]
fn lost_and_throttled_samples_are_shown() {
    let mut data = recording(&[CPU_CLOCK], false);
    let trailer = [7 << 32 | 7, 20, 1];
    data.sample(10, 7, &[USER, MAIN]);
    data.record(2, 0, data.records.fresh().words(&[1, 250]).words(&trailer));
    data.record(5, 0, data.records.fresh().words(&[20, 1, 1]).words(&trailer));
    assert_says(&named(data.file()).report("hotspots"), &["250 sample(s) were lost", "1 time(s) the kernel throttled"]);
}

#[test]
fn group_reads_give_cycles_per_instruction() {
    let [cycles, instructions] = [0, 1].map(|config| Event { config, more_fields: READ, ..Event::default() });
    let mut data = recording(&[cycles, instructions], false);
    for (ts, function, cycles, instructions) in [(10, MAIN, 300, 100), (20, WALK_TREE, 400, 300), (30, MAIN, 700, 400)]
    {
        data.sample_with(1, ts, 7, &[USER, function], [&[2, cycles, 1, instructions, 2], &[]]);
    }
    let lake = named(data.file());
    // At 1,000 samples a second each stands for a millisecond.
    assert_eq!(
        lake.sql("SELECT function, event, period, cpi, cpu_time_ns FROM hotspots"),
        "main, cycles, 600, 3.0, 2000000; walk_tree, cycles, 100, 0.5, 1000000"
    );
    assert_eq!(
        lake.view("hotspots --event instructions", "hotspots", "function period percent"),
        "main, 200, 50.0; walk_tree, 200, 50.0"
    );
    assert_says(
        &lake.report("hotspots --event branches"),
        &["No event has that name. The samples are of cycles, instructions."],
    );
}

#[test]
fn last_branch_records_give_the_stack() {
    let mut data = recording(&[Event { more_fields: BRANCHES, ..CPU_CLOCK }], false);
    data.sample_with(
        1,
        10,
        7,
        &[USER, WALK_TREE, 0xbad],
        [&[], &[2, STAGE_RENDER, WALK_TREE, 0, MAIN, STAGE_RENDER, 0]],
    );
    assert_eq!(named(data.file()).sql(STACKS), "walk_tree stage_render main, false");
}

#[test]
fn a_chain_as_long_as_the_kernel_allows_is_truncated() {
    let mut data = recording(&[CPU_CLOCK], false);
    for (ts, depth) in [(10, 126), (20, 127)] {
        data.sample(ts, 7, &[vec![USER], vec![WALK_TREE; depth]].concat());
    }
    let lake = named(data.file());
    assert_eq!(lake.sql("SELECT truncated FROM stacks ORDER BY stack"), "false; true");
    assert_eq!(lake.sql("SELECT depth, function, samples FROM top_down"), "0, walk_tree, 2");
}

#[test]
fn an_aarch64_stack_is_unwound_without_frame_pointers() {
    // The program wrote its own registers (x0 to x30, sp, pc) and then its stack, from inside `leaf`.
    let dump: Vec<u64> =
        content("aarch64/stack.bin").chunks(8).map(|word| u64::from_le_bytes(word.try_into().unwrap())).collect();
    let (registers, stack) = dump.split_at(33);
    let mut data =
        PerfData::new(&[Event { more_fields: REGISTERS_AND_STACK, registers: (1 << 33) - 1, ..CPU_CLOCK }], false);
    data.exec(1, 7, "nested").map(2, 7, 0x40_0000, "/nested");
    for (ts, stack) in [(10, stack), (20, &stack[..4])] {
        let size = [stack.len() as u64 * 8];
        data.sample_with(1, ts, 7, &[USER, registers[32]], [&[], &[&[2], registers, &size, stack, &size].concat()]);
    }
    let lake = Lake::new();
    lake.add("perf.data", data.file(), "--search-dir @aarch64");
    assert_eq!(lake.sql(STACKS), "leaf inner inner outer _start, false; leaf inner inner, true");
}

#[test]
fn a_folder_from_perf_record_threads_is_one_source() {
    let lake = Lake::of("@lab/threads --search-dir @lab/symfs");
    // From `perf report`.
    assert_eq!(
        lake.sql(
            "SELECT count(DISTINCT source), count(*), count(*) FILTER (WHERE function = 'multiply_matrix') FROM samples"
        ),
        "1, 591, 224"
    );
}

#[test]
fn script_text_gives_the_rows_of_the_recording() {
    let (binary, text) =
        (Lake::of("@lab/callers/perf.data.zst --search-dir @lab/symfs"), Lake::of("@lab/callers-script"));
    for query in [
        "SELECT ts, cpu, tid, comm, event FROM samples ORDER BY 1, 2",
        "SELECT ts, dur, queue_ns, device, op, sector, bytes, tid FROM io_requests ORDER BY 1",
        "SELECT ts, dur, tid, state, waker_irq FROM thread_states ORDER BY 1, 3, 2",
        "SELECT function, requests, bytes FROM io_callers WHERE module = 'callers'",
    ] {
        assert!(binary.sql(query) == text.sql(query), "{query}");
    }
}

#[test]
fn script_text_without_chains_or_with_inlined_frames() {
    let lake = Lake::with(
        "# hostname : box\nFS Broker 59  6/7 [001] 1.000001:  250 cpu-clock:  f0 read+0x4 (/lib/libc.so.6)\n\
         cc1 8 1.000002: 750 cpu-clock:\n\t10 small (inlined)\n\t10 large+0x1 (/bin/cc1)\n\t20 main (/bin/cc1)\n\n",
    );
    assert_eq!(lake.sql("SELECT function, module, percent FROM hotspots"), "large, cc1, 75.0; read, libc.so.6, 25.0");
    assert_eq!(lake.sql(STACKS), "read, false; large main, false");
    assert_eq!(
        lake.sql("SELECT comm, pid, tid, host FROM samples JOIN sources USING (source) ORDER BY 3"),
        "FS Broker 59, 6, 7, box; cc1, , 8, box"
    );
}
