//! What `collect` does before it records and after. The tests that record are in `tools`.

use std::process::Command;

use crate::support::text::{block, switch};
use crate::support::{Lake, assert_says, outcome};

#[test]
fn what_cannot_be_honoured_is_refused_by_name_and_leaves_no_result() {
    let lake = Lake::new();
    for (arguments, words) in [
        ("hotspots", "say what to record"),
        ("memory-access -- true", "the analyses are hotspots"),
        (
            "hotspots -k gpu-counters-mode=overview -- true",
            "--knob gpu-counters-mode=overview: tracelake cannot honour",
        ),
        ("hotspots -k sampling-interval=0 -- true", "from 0.01 to 1000"),
        ("hotspots --cpu-mask 8-2 -- true", "2-8,10,12-14"),
        ("hotspots --target-pid 1 -- true", "cannot be used with"),
        ("hotspots --target-system mic-native:0,1 -- true", "one card"),
    ] {
        lake.refuses(&format!("collect {arguments}"), 2, words);
    }
    lake.refuses("collect hotspots -- ./absent", 1, "./absent is not a program that can be run");
    lake.refuses("collect hotspots --target-process no-such-process", 1, "no process is named");
    lake.refuses("control stop -r .", 1, "no collection is running");
    assert_eq!(std::fs::read_dir(lake.path("")).unwrap().count(), 0);
}

#[test]
fn a_target_that_cannot_be_reached_is_named_with_the_way_round() {
    let lake = Lake::new();
    lake.write_program("bin/ssh", "echo 'ssh: no route to box' >&2; exit 255");
    let failed =
        outcome(lake.command("collect hotspots --target-system ssh:me@box -- true").env("PATH", lake.path("bin")));
    assert_says(&failed.stderr, &["cannot reach me@box: ssh: no route to box", "--print-commands"]);
    assert!(!lake.path("r000").exists());
}

#[test]
fn a_project_keeps_the_target_and_gives_way_to_the_command_line() {
    let lake = Lake::new();
    let mut first = lake.command(
        "collect disk-io --print-commands --save-project p.toml -d 5 -k sampling-interval=4 --cpu-mask 1,3-4 --",
    );
    let script = outcome(first.args(["./my app", "it's $HOME"])).stdout;
    assert_says(&script, &["\nfrequency=250\n", "\nduration=5\n", "block/block_rq_issue"]);
    assert_eq!(lake.stdout("collect --project p.toml --print-commands"), script);
    let changed =
        lake.stdout("collect --project p.toml --print-commands -d 1500ms --target-pid 7 -k enable-user-tasks=false");
    assert_says(&changed, &["\nfrequency=250\n", "\nduration=1.5\n", "\npid=7\n", "\ncommand=''\n", "\nuse_itt=''\n"]);

    let settings = script.split("\n# Small helpers").next().unwrap();
    let words =
        outcome(Command::new("sh").args(["-c", &format!("{settings}\neval \"printf '[%s]' $command\"")])).stdout;
    assert_eq!(words, "[./my app][it's $HOME]");
    lake.write("p.toml", "analysis = 'hotspots'\nspeed = 3");
    lake.refuses("collect --project p.toml", 2, "p.toml: unexpected argument '--speed'");
}

#[test]
fn a_collections_folder_needs_no_options_and_its_pauses_count_in_no_view() {
    const UTC: i64 = 1_700_000_000_000_000_000;
    let (lake, at) = (Lake::new(), |ms: i64| UTC + ms * 1_000_000);
    let record = format!(
        "host box\ntarget 5\nstart {UTC} error=0 mono_raw=1000000000\npause {}\nresume {}\nstop {}\n",
        at(300),
        at(700),
        at(1000)
    );
    lake.write("run/collection.txt", format!("# tracelake collection\n{record}"));
    let request = |ms: i64, tid| {
        block(ms * 1000, tid, "rq_issue", "8,0 W 64 8") + &block(ms * 1000 + 9000, 0, "rq_complete", "8,0 W 64 8")
    };
    let trace = [
        switch(1_000_000, 1, 0, "R", 5),
        request(1100, 5),
        request(1200, 9),
        request(1500, 5),
        switch(2_000_000, 1, 5, "S", 0),
    ];
    lake.write("run/trace.txt", trace.concat());
    lake.write(
        "run/data/t-hostname-box.csv",
        "name,start_tsc.CLOCK_MONOTONIC_RAW,end_tsc\nseen,1100000000,1200000000\nhidden,1400000000,1500000000\n",
    );
    lake.write("run/data/broken.json", "{\"traceEvents\":[{\"ph\":\"X\"");
    lake.write("run/logs/old-hostname-box.csv", "name,start_tsc.UTC,end_tsc\n");
    assert_says(&lake.run("import -q run -r result").stderr, &["left out: run/data/broken.json"]);
    assert_eq!(lake.sql("SELECT count(*), min(host), bool_and(aligned) FROM sources"), "3, box, true");
    assert_eq!(lake.sql("SELECT pid FROM workload"), "5");
    assert_eq!(lake.sql("SELECT compute_ns + overlap_ns, overlap_ns FROM io_verdict"), "600000000, 9000000");
    assert_eq!(lake.sql("SELECT name FROM task_totals"), "seen");
    assert_eq!(lake.sql("SELECT requests FROM io_devices"), "2");
}

#[test]
fn the_itt_library_comes_out_of_the_binary() {
    let lake = Lake::new();
    let library = lake.stdout("itt-library lib");
    let clocks =
        outcome(Command::new("env").arg("true").env("LD_PRELOAD", library.trim()).env("TRACELAKE_PRINT_CLOCKS", "1"));
    assert_says(&clocks.stdout, &[" mono_raw=", " boot="]);
}
