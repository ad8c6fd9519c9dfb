//! Whatever befalls a writer, the result opens, as it was or complete, and the next command cleans up.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::support::{Lake, content, outcome};

const KILLS: usize = 100;
const FIRST: &str = "@csv/render-hostname-lab.csv";
const MORE: &str = "@lab/io-bound/trace.txt.zst @lab/hotspots/fp.perf.data.zst";
const COUNTS: &str =
    "SELECT (SELECT count(ts) FROM tasks) AS a, (SELECT sum(dur) FROM io_requests) AS b, sum(period) FROM samples";

fn hidden_files(lake: &Lake) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(lake.path("")).min_depth(1).into_iter().flatten();
    entries
        .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"."))
        .map(walkdir::DirEntry::into_path)
        .collect()
}

/// Runs the command to its end once, to learn how long it takes. Then, again and again: sets up, kills it meanwhile, and checks.
fn kill_at_random(lake: &Lake, arguments: &str, seed: u64, set_up: impl Fn(usize), check: impl Fn(usize)) {
    set_up(0);
    let (mut random, start) = (fastrand::Rng::with_seed(seed), Instant::now());
    lake.stdout(arguments);
    let (usual, mut killed) = (start.elapsed(), 0);
    for round in 1..=KILLS {
        set_up(round);
        let mut writer = lake.command(arguments).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(usual.mul_f64(random.f64() * random.f64().sqrt() * 1.3));
        writer.kill().unwrap();
        killed += usize::from(!writer.wait().unwrap().success());
        check(round);
    }
    assert!(killed > 0);
    lake.stdout(arguments);
    assert_eq!(hidden_files(lake), Vec::<PathBuf>::new());
}

#[test]
fn an_import_that_is_killed_at_any_moment_is_undone_or_whole() {
    let (lake, states) = (Lake::new(), [Lake::of(FIRST).sql(COUNTS), Lake::of(&format!("{FIRST} {MORE}")).sql(COUNTS)]);
    let set_up = |_| {
        let _ = fs::remove_dir_all(lake.path("result"));
        lake.import(FIRST);
    };
    kill_at_random(&lake, &format!("import -q -r result {MORE}"), 1, set_up, |_| {
        assert!(states.contains(&lake.sql(COUNTS)))
    });
}

#[test]
fn a_batch_that_is_killed_at_any_moment_leaves_each_run_whole_and_carries_on() {
    let lake = Lake::new();
    // Each run has two files, which agree in the round that wrote them.
    let set_up = |round: usize| {
        for name in ["a/1", "a/2", "b/1", "b/2", "c/1", "c/2"] {
            lake.write(&format!("runs/{name}.csv"), format!("name,start_tsc.MONO,end_tsc\n{name},0,{round}\n"));
        }
    };
    let query = "SELECT count(*), count(DISTINCT dur) FROM tasks GROUP BY run";
    kill_at_random(&lake, "batch runs -r lake -q", 2, set_up, |_| {
        assert_eq!(lake.sql_on("-r lake", query), "2, 1; 2, 1; 2, 1")
    });
    assert_eq!(lake.sql_on("-r lake", "SELECT DISTINCT dur FROM tasks"), KILLS.to_string());
}

/// A limit on the size of files makes writes fail as a full disk does. `tools` has the test with a real one.
#[test]
fn a_write_that_fails_changes_nothing() {
    let lake = Lake::of(FIRST);
    lake.write("trace", content("lab/io-bound/trace.txt.zst"));
    let (before, script) = (lake.sql(COUNTS), "trap '' XFSZ; ulimit -f 8; exec \"$0\" import -q trace -r result");
    let failed =
        outcome(Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_tracelake")]).current_dir(lake.path("")));
    assert!(failed.code == Some(1) && failed.stderr.contains("File too large"), "{}", failed.stderr);
    assert_eq!((lake.sql(COUNTS), hidden_files(&lake)), (before, Vec::new()));
}

#[test]
fn writers_at_once_lose_nothing() {
    let lake = Lake::new();
    for number in 0..6 {
        lake.write(&format!("runs/{number}/t.csv"), format!("name,start_tsc.MONO,end_tsc\nstep,0,{}\n", 1 << number));
    }
    let commands =
        (0..6).flat_map(|number| [format!("import -q runs/{number} -r result"), "batch -q runs -r lake".to_owned()]);
    let writers: Vec<_> =
        commands.map(|arguments| lake.command(&arguments).stderr(Stdio::null()).spawn().unwrap()).collect();
    assert!(writers.into_iter().all(|mut writer| writer.wait().unwrap().success()));
    assert_eq!(["-r result", "-r lake"].map(|result| lake.sql_on(result, "SELECT sum(dur) FROM tasks")), ["63", "63"]);
    assert_eq!(hidden_files(&lake), Vec::<PathBuf>::new());
}

#[test]
fn a_pipe_in_place_of_a_file_blocks_nothing() {
    let lake = Lake::of("@lab/hotspots/fp.perf.data.zst");
    let pipe = |path: PathBuf| {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let _ = fs::remove_file(&path);
        rustix::fs::mkfifoat(rustix::fs::CWD, path, rustix::fs::Mode::RWXU).unwrap();
    };
    ["symbols/srv/demo/hotspots", "runs/a/pipe", "runs/a/collection.txt", "runs/pipe"]
        .into_iter()
        .for_each(|name| pipe(lake.path(name)));
    lake.write("runs/a/perf.data", content("lab/hotspots/fp.perf.data.zst"));
    lake.stdout("batch runs -r lake --search-dir symbols");
    for result in ["result", "lake/run=a"] {
        pipe(fs::read_dir(lake.path(result).join("samples")).unwrap().next().unwrap().unwrap().path());
    }
    lake.refuses("report hotspots -r result", 1, "is missing or has changed");
    lake.refuses("report hotspots -r lake", 1, "is missing or has changed");
}
