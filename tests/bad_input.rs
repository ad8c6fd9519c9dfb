//! Cut and damaged files: whole records or a clear error, never a panic.

use std::io::Write;

use crate::support::text::event;
use crate::support::{Lake, assert_says, content};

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

/// The number of records kept and the kinds of trouble; None for a refusal.
fn try_import(bytes: &[u8], table: &str) -> Option<(i64, String)> {
    let lake = Lake::new();
    lake.write("input", bytes);
    let outcome = lake.run("import -q input --search-dir @lab/symfs -r result");
    assert!(matches!(outcome.code, Some(0 | 1)) && !outcome.stderr.contains("panicked"), "{}", outcome.stderr);
    assert!(
        outcome.code == Some(0) || outcome.stderr.starts_with("error: input: ") && !lake.path("result").exists(),
        "{}",
        outcome.stderr
    );
    (outcome.code == Some(0))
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

#[test]
fn changed_bytes_never_cause_a_panic() {
    let mut random = fastrand::Rng::with_seed(9);
    for (capture, table) in CAPTURES {
        for round in 0..6 {
            let mut bytes = content(capture);
            let reach = if round % 2 == 0 { bytes.len() } else { bytes.len().min(2000) };
            (0..random.usize(1..30)).for_each(|_| {
                bytes[random.usize(..reach)] = random.choice([0, 0xff, b'"', b'9', b'\n', 0x80]).unwrap()
            });
            try_import(&bytes, table);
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
fn input_past_a_limit_is_refused() {
    let lake = Lake::new();
    lake.write("line", event(1, 0, 1, "tick: n=1") + &"x".repeat(20 << 20));
    lake.refuses("import line -r result", 1, "a line or record is past the limit of 16 MiB");
    lake.write("deep", format!(r#"{{"x": {}, "traceEvents": []}}"#, "[".repeat(10_000)));
    lake.refuses("import deep -r result", 1, "recursion limit");
}
