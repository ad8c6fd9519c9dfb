//! Cut and damaged files: whole records or a clear error, never a panic.

use std::ffi::OsStr;
use std::io::Write;
use std::process::Command;

use walkdir::{DirEntry, WalkDir};

use crate::support::text::event;
use crate::support::{Lake, assert_says, content, outcome, project};

/// Each with the table that counts its records.
const CAPTURES: &[(&str, &str)] = &[
    ("lab/hotspots/fp.perf.data.zst", "samples"),
    ("lab/hotspots/dwarf.perf.data.zst", "samples"),
    ("lab/hotspots/zstd.perf.data.zst", "samples"),
    ("lab/hotspots/pipe.perf.data.zst", "samples"),
    ("lab/callers/perf.data.zst", "samples"),
    ("lab/io-bound/trace.txt.zst", "events"),
    ("lab/io-bound/trace.dat.zst", "events"),
    ("lab/power/trace.dat.zst", "events"),
    ("cuda/transfer-bound/trace.pt.trace.json.gz", "gpu_tasks"),
    ("lab/alternating/phases-hostname-lab.csv", "tasks"),
];

/// Anything but success must be a refusal that names the file, and leaves no result.
fn imports(lake: &Lake, bytes: &[u8]) -> bool {
    lake.write("input", bytes);
    let outcome = lake.run("import -q input --search-dir @lab/symfs -r result");
    assert!(matches!(outcome.code, Some(0 | 1)) && !outcome.stderr.contains("panicked"), "{}", outcome.stderr);
    assert!(
        outcome.code == Some(0) || outcome.stderr.starts_with("error: input: ") && !lake.path("result").exists(),
        "{}",
        outcome.stderr
    );
    outcome.code == Some(0)
}

/// The number of records kept and the kinds of trouble; None for a refusal.
fn try_import(bytes: &[u8], table: &str) -> Option<(i64, String)> {
    let lake = Lake::new();
    imports(&lake, bytes)
        .then(|| (lake.number(&format!("SELECT count(*) FROM {table}")), lake.sql("SELECT kind FROM diagnostics")))
}

#[test]
fn a_cut_file_yields_more_the_later_it_is_cut_and_says_so() {
    let mut random = fastrand::Rng::with_seed(8);
    for (capture, table) in CAPTURES {
        let (bytes, mut kept_before) = (content(capture), 0);
        for tenth in [0, 3, 6, 9] {
            // Inside a line: a text file that is cut at a line's end is simply a shorter one.
            let cut = (bytes.len() * tenth / 10 + random.usize(..bytes.len() / 20) + 2..)
                .find(|&at| !bytes[at - 2..at + 6].contains(&b'\n'))
                .unwrap();
            if let Some((kept, troubles)) = try_import(&bytes[..cut], table) {
                assert!(kept >= kept_before && troubles.contains("truncated"), "{capture} at {cut}: {kept} {troubles}");
                kept_before = kept;
            }
        }
        // Version 7 has its index at the end.
        assert!(kept_before > 0 || *capture == "lab/power/trace.dat.zst", "{capture}");
    }
}

/// Every file among the fixtures, and a trace of each format that has none there.
fn every_input() -> impl Iterator<Item = Vec<u8>> {
    let is_input = |entry: &DirEntry| !["results", "repeats"].map(OsStr::new).contains(&entry.file_name());
    let entries = WalkDir::new(project("fixtures")).sort_by_file_name().into_iter().filter_entry(is_input).flatten();
    let name = |entry: DirEntry| entry.path().strip_prefix(project("fixtures")).unwrap().display().to_string();
    let files = entries.filter(|entry| entry.file_type().is_file()).map(move |entry| content(&name(entry)));
    files.filter(|bytes| !bytes.starts_with(b"\x7fELF")).chain([crate::perfetto::device(), crate::nsight::export()])
}

#[test]
fn no_cut_and_no_changed_bytes_cause_a_panic() {
    let mut random = fastrand::Rng::with_seed(9);
    for whole in every_input() {
        for round in 0..12 {
            let mut bytes = whole.clone();
            let reach = if round % 2 == 0 { bytes.len() } else { bytes.len().min(2000) };
            if round < 6 {
                bytes.truncate(random.usize(..reach));
            } else {
                (0..random.usize(1..30)).for_each(|_| {
                    bytes[random.usize(..reach)] = random.choice([0, 0xff, b'"', b'9', b'\n', 0x80]).unwrap()
                });
            }
            imports(&Lake::new(), &bytes);
        }
    }
}

#[test]
fn reading_goes_on_after_damage_in_the_middle() {
    for (capture, table, whole) in
        [("lab/hotspots/fp.perf.data.zst", "samples", 2228), ("lab/io-bound/trace.txt.zst", "events", 7278)]
    {
        let mut bytes = content(capture);
        let middle = bytes.len() / 2;
        bytes[middle..middle + 300].fill(0);
        let (kept, troubles) = try_import(&bytes, table).unwrap();
        assert!((whole - 10..whole).contains(&kept) && troubles.contains("bad_record"), "{capture}: {kept} {troubles}");
    }
}

#[test]
fn a_cut_archive_yields_its_start_unless_strict() {
    let lake = Lake::new();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&content("lab/io-bound/trace.txt.zst")).unwrap();
    let archive = gzip.finish().unwrap();
    lake.write("trace.gz", &archive[..archive.len() / 2]);
    lake.refuses("import trace.gz --strict -r result", 1, "without --strict");
    assert_says(&lake.run("import -q trace.gz -r result").stderr, &["warning: trace.gz: the file is cut short"]);
    assert!((3000..4300).contains(&lake.number("SELECT count(*) FROM events")));
    assert_says(&lake.report("disk-io"), &["Mind\n  • trace.gz: the file is cut short"]);
}

#[test]
fn a_folder_lists_what_it_skips_and_a_named_file_must_be_read() {
    let lake = Lake::new();
    lake.write("run/readme.txt", "hello");
    lake.write("run/empty", "");
    lake.refuses("import run -r result", 1, "no file that tracelake reads is in run");
    lake.refuses("import run/empty -r result", 1, "run/empty: the file is empty");
    lake.refuses("import run/gone -r result", 1, "run/gone: No such file");
    lake.write("run/deep/trace", event(1, 0, 1, "tick: n=1"));
    assert_says(
        &lake.run("import run -r run/result").stderr,
        &["skipped, in no format that tracelake reads: run/empty, run/readme.txt"],
    );
    assert_says(&lake.run("import run -r run/result").stderr, &["run/readme.txt\nimported 1 file"]);
}

#[test]
fn input_past_a_limit_is_refused_in_little_memory() {
    let lake = Lake::new();
    let with = |capture: &str, at: usize, value: u64| {
        let mut bytes = content(capture);
        bytes[at..at + 8].copy_from_slice(&value.to_le_bytes());
        bytes
    };
    // A gigabyte in one line, from a few kilobytes.
    let pack = |text: String| zstd::encode_all(text.as_bytes(), 1).unwrap();
    let endless = [pack(event(1, 0, 1, "tick: n=1")), pack("x".repeat(1 << 20)).repeat(1024)].concat();
    let nested =
        (0..5).fold(event(1, 0, 1, "tick: n=1").into_bytes(), |inner, _| zstd::encode_all(&inner[..], 1).unwrap());
    for (bytes, words) in [
        (endless, "a line or record is past the limit of 16 MiB"),
        (nested, "compress"),
        (format!(r#"{{"x": {}, "traceEvents": []}}"#, "[".repeat(10_000)).into_bytes(), "recursion limit"),
        // The size of perf's table of events, and of trace.dat's first section.
        (with("lab/hotspots/fp.perf.data.zst", 32, 1 << 40), "error: input: "),
        (with("lab/io-bound/trace.dat.zst", 30, 1 << 40), "error: input: "),
    ] {
        lake.write("input", bytes);
        let script = "ulimit -d 1500000; RAYON_NUM_THREADS=2 exec \"$0\" import input -r result";
        let refused = outcome(
            Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_tracelake")]).current_dir(lake.path("")),
        );
        assert!(refused.code == Some(1) && refused.stderr.contains(words), "{words}: {}", refused.stderr);
    }
}
