//! The result folder: commits, the lock, and format versions.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;

use crate::support::{Lake, assert_says, content, outcome};

const FRAMES: &str = "@csv/render-hostname-lab.csv";

fn files(folder: PathBuf) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = walkdir::WalkDir::new(&folder)
        .into_iter()
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.is_file());
    paths.map(|path| (path.strip_prefix(&folder).unwrap().to_owned(), fs::read(&path).unwrap())).collect()
}

#[test]
fn a_failed_import_leaves_everything_as_it_was() {
    let lake = Lake::of(FRAMES);
    lake.write("notes.txt", "not a recording");
    let before = files(lake.path(""));
    lake.refuses("import @lab/io-bound notes.txt -r result", 1, "notes.txt: the content is in no format");
    lake.refuses("import notes.txt", 1, "no format");
    assert_eq!(files(lake.path("")), before);
    assert!(!lake.path("r000").exists());
}

#[test]
fn importing_again_replaces_and_new_content_adds() {
    let lake = Lake::new();
    let header = "name,start_tsc.UTC,end_tsc\n";
    for (row, sources) in
        [("a,2026-01-01 00:00:00,2026-01-01 00:00:01", 1), ("b,2026-01-01 00:00:05,2026-01-01 00:00:06", 2)]
    {
        (0..2).for_each(|_| lake.add("steps.csv", format!("{header}{row}\n"), ""));
        assert_eq!(lake.sql("SELECT count(*), max(source) + 1 FROM tasks"), format!("{sources}, {sources}"));
        // A reader that globs the folder must find no file of the replaced source.
        assert_eq!(files(lake.path("result/tasks")).len(), sources);
    }
}

#[test]
fn a_result_can_be_moved_and_keeps_the_users_own_files() {
    let lake = Lake::new();
    lake.add("raw/in.csv", content("csv/render-hostname-lab.csv"), "");
    lake.write("result/notes/why.txt", "mine");
    fs::remove_dir_all(lake.path("raw")).unwrap();
    fs::rename(lake.path("result"), lake.path("moved %20 #here")).unwrap();
    let mut from_inside = lake.command("import @lab/io-bound/trace.txt.zst -r .");
    assert_says(
        &outcome(from_inside.current_dir(lake.path("moved %20 #here"))).stdout,
        &["is I/O-bound", "upload, retry"],
    );
    assert_eq!(fs::read(lake.path("moved %20 #here/notes/why.txt")).unwrap(), b"mine");
}

#[test]
fn a_folder_that_holds_something_else_is_never_taken_over() {
    let lake = Lake::new();
    lake.write("site/manifest.json", r#"{"name": "an app"}"#);
    lake.write("file", "");
    for folder in ["site", "file", "."] {
        lake.refuses(&format!("import {FRAMES} -r {folder}"), 1, "holds something other than a result");
    }
}

#[test]
fn without_a_name_results_are_numbered_and_the_newest_is_read() {
    let lake = Lake::new();
    lake.refuses("report summary", 1, "no result");
    lake.stdout(&format!("import -q {FRAMES}"));
    lake.stdout("import -q @lab/io-bound/trace.txt.zst");
    assert!(lake.path("r000/manifest.json").exists() && lake.path("r001/manifest.json").exists());
    assert_says(&lake.stdout("report summary"), &["is I/O-bound"]);
}

#[test]
fn a_second_writer_waits_and_neither_is_lost() {
    let lake = Lake::of(FRAMES);
    let mut first = lake.command("import -q - -r result").stderr(Stdio::null()).stdin(Stdio::piped()).spawn().unwrap();
    let trace = content("lab/io-bound/trace.txt.zst");
    // More than a pipe holds, so once this returns the first writer has the lock.
    first.stdin.as_mut().unwrap().write_all(&trace[..300_000]).unwrap();
    let mut second = lake.command("import -q @cuda/four-streams -r result").stderr(Stdio::piped()).spawn().unwrap();
    let mut notice = String::new();
    std::io::BufRead::read_line(&mut std::io::BufReader::new(second.stderr.as_mut().unwrap()), &mut notice).unwrap();
    assert_says(&notice, &["waiting for another import"]);
    assert_eq!(lake.number("SELECT count(*) FROM sources"), 1);
    first.stdin.take().unwrap().write_all(&trace[300_000..]).unwrap();
    assert!(first.wait().unwrap().success() && second.wait().unwrap().success());
    assert_eq!(lake.sql("SELECT (SELECT count(*) FROM tasks WHERE source = 0) AS a, (SELECT count(*) FROM events) AS b, count(*) FROM gpu_tasks"), "7, 7278, 200");
}

#[test]
fn a_killed_import_changes_nothing_and_the_next_cleans_up() {
    let lake = Lake::of(FRAMES);
    let before = files(lake.path("result"));
    let mut import = lake.command("import -q - -r result").stdin(Stdio::piped()).spawn().unwrap();
    import.stdin.as_mut().unwrap().write_all(&content("lab/alternating/trace.txt.zst")).unwrap();
    import.kill().unwrap();
    import.wait().unwrap();
    assert_eq!(files(lake.path("result")), before);
    lake.import(FRAMES);
    assert_eq!(fs::read_dir(lake.path("")).unwrap().count(), 1);
}

#[test]
fn the_files_are_the_same_for_any_number_of_threads() {
    let import = |threads| {
        let lake = Lake::new();
        assert!(
            lake.command("import -q @lab/alternating @lab/power @cuda/phases -r result")
                .env("RAYON_NUM_THREADS", threads)
                .output()
                .unwrap()
                .status
                .success()
        );
        files(lake.path("result"))
    };
    assert!(import("1") == import("5"));
}

#[test]
fn a_newer_or_damaged_result_is_refused() {
    let lake = Lake::of(FRAMES);
    let manifest = fs::read_to_string(lake.path("result/manifest.json")).unwrap();
    for (old, new, words) in [
        (
            r#""format_version":1"#,
            r#""format_version":2"#,
            "format version 2, and this tracelake reads up to 1; upgrade",
        ),
        (r#""table":"tasks""#, r#""table":"../tasks""#, "is not a path inside it"),
        (r#""table":"tasks""#, r#""table":"gone""#, "is missing"),
    ] {
        lake.write("result/manifest.json", manifest.replace(old, new));
        lake.refuses("report tasks -r result", 1, words);
        lake.refuses(&format!("import {FRAMES} -r result"), 1, words);
    }
}

#[test]
fn a_result_of_format_version_1_opens_and_takes_more() {
    let lake = Lake::new();
    files(crate::support::project("fixtures/results/v1"))
        .iter()
        .for_each(|(path, bytes)| lake.write(&format!("result/{}", path.display()), bytes));
    for _ in 0..2 {
        assert_eq!(lake.sql("SELECT gpu_busy_ns FROM gpu_verdict"), "253050388");
        assert_eq!(lake.sql("SELECT requests FROM io_callers WHERE function = 'append_journal'"), "300");
        assert_eq!(lake.sql("SELECT self_ns FROM task_totals WHERE name = 'decode'"), "6000000");
        assert_eq!(lake.sql("SELECT count(*) FROM ftrace.block_rq_issue WHERE source = (SELECT source FROM sources WHERE format = 'perf')"), "400");
        for table in tracelake_schema::tables::ALL {
            lake.sql(&format!("SELECT * FROM {}", table.name));
        }
        lake.import("@lab/power --host another");
    }
}
