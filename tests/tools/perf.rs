//! `collect` on this machine, with the real perf. These record only their own processes.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::{Background, output_of, setting, with_workload};
use crate::support::{Lake, assert_says, outcome, project, wait_until};

const SHARE_OF_PARSE: &str =
    "SELECT CAST(round(sum(percent) FILTER (WHERE function = 'parse')) AS BIGINT) FROM hotspots";
const ENDLESS: &str = "./workload spin 1000000";

/// Waits until it records. It has a process group of its own, as under a shell.
fn start(lake: &Lake, arguments: &str) -> Background {
    let collect =
        Background::of(lake.with_path(&format!("collect hotspots -q -r result {arguments}")).process_group(0));
    wait_until(|| lake.run("control status -r result").code == Some(0));
    collect
}

fn has_ended(lake: &Lake) -> bool {
    let target = lake
        .read("result/raw/collection.txt")
        .lines()
        .find_map(|line| line.strip_prefix("target ")?.parse::<i32>().ok())
        .unwrap();
    let is_gone = std::fs::read_to_string(format!("/proc/{target}/stat")).map_or(true, |stat| stat.contains(") Z"));
    is_gone && !lake.path("result/raw/.work").exists() && !lake.path(".mfx_trace").exists()
}

#[test]
#[ignore = "needs perf"]
fn a_stack_goes_on_above_a_signal_handler() {
    // The signal comes at the first instruction of `traps`, so the byte before is another function's.
    let program = "#include <signal.h>
        #include <unistd.h>
        void handler(int signal) { for (volatile long step = 0; step < 400000000; step++); _exit(0); }
        __attribute__((noipa)) void traps(void) { __builtin_trap(); }
        int main(void) { signal(SIGILL, handler); signal(SIGTRAP, handler); traps(); return 1; }";
    let lake = Lake::new();
    lake.write("program.c", program);
    let script = "cc -O1 -fcf-protection=none program.c && perf record -qN -e cpu-clock:u -F 500 --call-graph dwarf -o perf.data ./a.out";
    output_of(Command::new("sh").args(["-c", script]).current_dir(lake.path("")));
    lake.import("perf.data");
    let stacks = lake.sql("SELECT DISTINCT stack_text(source, stack) FROM samples WHERE function = 'handler'");
    assert!(stacks.starts_with("_start;") && stacks.contains(";main;traps;") && !stacks.contains("; "), "{stacks}");
}

#[test]
#[ignore = "needs perf"]
fn a_launch_ends_in_the_report_and_keeps_the_raw_files() {
    let lake = with_workload();
    let mut command =
        lake.with_path("-collect hotspots -knob sampling-interval=0.5 -slow-frames-threshold 20 -custom-collector");
    command.arg("echo $AMPLXE_COLLECT_CMD $VTUNE_COLLECT_CMD ${AMPLXE_COLLECT_PID:+pid} >>$VTUNE_DATA_DIR/events");
    let script = r#"./workload spin 60; cat ~/.mfx_trace; printf 'name,start_tsc.UTC,end_tsc\nf,2026-01-01 00:00:00,2026-01-01 00:00:00.03\n' >"$AMPLXE_DATA_DIR/f.csv"; echo "$0""#;
    assert_says(
        &output_of(command.args(["--", "sh", "-c", script, "it's \"$x\""])),
        &["Output=0x30", "it's \"$x\"\n", "The top hotspot is parse in workload"],
    );
    assert!((70..=80).contains(&lake.sql_on("", SHARE_OF_PARSE).parse().unwrap()));
    assert_eq!(lake.read("r000hs/raw/data/events"), "start start pid\nstop stop pid\n");
    assert_eq!(lake.sql_on("", "SELECT DISTINCT period FROM samples"), "500000");
    // 33 frames a second is slow by the usual threshold, and not by the one that was given.
    assert_says(&lake.stdout("report frames --format csv"), &[",f,1,0,1,0,"]);
    assert!(lake.path("r000hs/raw/perf.data").exists() && !lake.path(".mfx_trace").exists());

    lake.write(".mfx_trace", "Output=0x01\n");
    let paused =
        outcome(&mut lake.with_path("collect hotspots -r run-@@@{at} --user-data-dir out --start-paused -- true"));
    assert_says(&paused.stderr, &["no sample was taken"]);
    assert!(lake.path("out/run-000hs/manifest.json").exists() && lake.read(".mfx_trace") == "Output=0x01\n");
}

#[test]
#[ignore = "needs perf"]
fn a_launched_program_keeps_its_huge_pages() {
    let lake = Lake::new();
    let own = output_of(Command::new("grep").args(["THP_enabled", "/proc/self/status"]));
    assert_eq!(output_of(&mut lake.with_path("collect hotspots -q -- grep THP_enabled /proc/self/status")), own);
}

#[test]
#[ignore = "needs perf"]
fn an_attached_process_is_recorded_for_the_duration_and_lives_on() {
    let lake = with_workload();
    let name = format!("spin{}", std::process::id());
    std::fs::rename(lake.path("workload"), lake.path(&name)).unwrap();
    let mut target = Background::of(Command::new(lake.path(&name)).args(["spin", "1000000"]));
    for way in [format!("--target-pid {}", target.0.id()), format!("--target-process {name}")] {
        let outcome = outcome(&mut lake.with_path(&format!("collect hotspots --duration 700ms {way}")));
        assert_says(&(outcome.stdout + &outcome.stderr), &["The top hotspot is parse", "INTEL_LIBITTNOTIFY64="]);
        assert!(target.0.try_wait().unwrap().is_none());
    }
}

#[test]
#[ignore = "needs perf"]
fn a_launched_application_keeps_its_error_stream_and_is_ended_quietly() {
    let lake = with_workload();
    let mut collect = lake.with_path("collect hotspots --duration 500ms -- sh -c");
    let said = outcome(collect.arg("echo complaint >&2; exec ./workload spin 1000000")).stderr;
    assert!(said.contains("complaint") && !said.contains("Terminated"), "{said}");
}

#[test]
#[ignore = "needs perf"]
fn another_terminal_pauses_resumes_and_stops() {
    let lake = with_workload();
    let mut collect = start(&lake, &format!("--start-paused -- {ENDLESS}"));
    for (request, state) in [
        ("status", "paused"),
        ("resume", "recording"),
        ("pause", "paused"),
        ("resume", "recording"),
        ("stop", "stopping"),
    ] {
        std::thread::sleep(std::time::Duration::from_millis(300));
        assert_eq!(lake.stdout(&format!("-command {request} -r result")).trim(), state);
    }
    assert!(collect.0.wait().unwrap().success() && has_ended(&lake));
    // perf itself stops, so all but the edges of a pause are empty.
    let in_pauses = "SELECT count(*) FROM samples s JOIN coverage p ON p.kind = 'paused' AND s.ts > p.ts + 100000000 AND s.ts < p.ts + p.dur - 100000000";
    assert_eq!(lake.number(&format!("{in_pauses} AND s.ts > (SELECT ts FROM timelines) + 200000000")), 0);
    assert_eq!(lake.sql("SELECT count(*) FROM once.coverage WHERE kind = 'samples'"), "2");
    assert!((65..=85).contains(&lake.number(SHARE_OF_PARSE)));
}

#[test]
#[ignore = "needs perf"]
fn what_was_recorded_is_kept_after_ctrl_c_a_crash_and_a_kill() {
    let lake = with_workload();
    let has_samples =
        || wait_until(|| lake.path("result/raw/collection.txt").exists() && lake.path("has run").exists());
    lake.write_program("app", &format!("./workload spin 20; touch 'has run'; trap '' INT; {ENDLESS} & wait"));
    for is_killed in [false, true] {
        let mut collect = start(&lake, "-- ./app");
        has_samples();
        let pid = Pid::from_child(&collect.0);
        if is_killed { kill_process(pid, Signal::KILL) } else { kill_process_group(pid, Signal::INT) }.unwrap();
        assert_eq!(collect.0.wait().unwrap().success(), !is_killed);
        wait_until(|| has_ended(&lake));
        if is_killed {
            lake.import("result");
        }
        assert!(lake.number("SELECT samples FROM hotspots WHERE function = 'parse'") > 20);
        assert_eq!(outcome(Command::new("pgrep").args(["-f", &lake.path("").display().to_string()])).stdout, "");
        std::fs::remove_dir_all(lake.path("result")).and_then(|()| std::fs::remove_file(lake.path("has run"))).unwrap();
    }
    lake.write_program("app", "./workload spin 20; kill -SEGV $$");
    let crashed = outcome(&mut lake.with_path("collect hotspots --return-app-exitcode -- ./app"));
    assert_says(&(crashed.stdout + &crashed.stderr), &["ended with status 139", "The top hotspot is parse"]);
    assert_eq!(crashed.code, Some(139));
}

#[test]
#[ignore = "needs perf"]
fn the_data_limit_and_the_cpu_mask_leave_the_application_alone() {
    let lake = with_workload();
    lake.write_program("app", "./workload spin 200; echo finished");
    let outcome = outcome(&mut lake.with_path("collect hotspots -q --data-limit 1 -k stack-type=dwarf -- ./app"));
    assert_says(&(outcome.stdout + &outcome.stderr), &["the data limit was reached", "finished"]);
    lake.write_program("app", "taskset -c 0 ./workload spin 20; taskset -c 1 ./workload spin 20");
    output_of(&mut lake.with_path("collect hotspots --cpu-mask 1 -r result -- ./app"));
    assert_eq!(lake.sql("SELECT DISTINCT cpu FROM samples"), "1");
}

#[test]
#[ignore = "needs perf"]
fn the_printed_script_makes_a_folder_that_import_takes() {
    let lake = with_workload();
    lake.write("record.sh", lake.stdout("collect hotspots --print-commands -- ./workload spin 40"));
    output_of(
        Command::new("sh")
            .args(["record.sh", "out"])
            .current_dir(lake.path(""))
            .env("HOME", lake.path(""))
            .stdin(Stdio::null()),
    );
    std::fs::remove_file(lake.path("workload")).unwrap();
    assert_says(&lake.stdout("import out"), &["The top hotspot is parse in workload"]);
}

#[test]
#[ignore = "needs perf and ittapi"]
fn intels_python_bindings_record_tasks_and_pause_the_collection() {
    let lake = Lake::new();
    let program = "import ittapi, time
def work(name):
    with ittapi.task(name, domain='app'):
        with ittapi.task('inner \"x\"', domain='app'): time.sleep(0.05)
ittapi.thread_set_name('boss')
work('first')
with ittapi.paused_region(): work('hidden')
with ittapi.overlapped_task('upload'): work('second')";
    output_of(lake.with_path("collect hotspots -r result --").args([&setting("TOOLS_PYTHON"), "-c", program]));
    let totals = "SELECT name, count, total_ns >= count * 50000000 FROM task_totals ORDER BY name";
    assert_eq!(lake.sql(totals), "first, 1, true; inner \"x\", 2, true; second, 1, true; upload, 1, true");
    assert_eq!(lake.sql("SELECT bool_and(aligned), count(*) FROM sources"), "true, 3");
    assert_eq!(lake.sql("SELECT count(*) FROM threads WHERE thread = 'boss'"), "1");
}

#[test]
#[ignore = "needs perf and ittapi"]
fn intels_c_library_records_frames_and_counters_up_to_a_crash() {
    let (lake, source) = (Lake::new(), setting("TOOLS_ITT_SOURCE"));
    let mut cc = Command::new("cc");
    cc.args([format!("-I{source}/include"), format!("{source}/src/ittnotify/ittnotify_static.c")])
        .arg(project("tests/tools/frames.c"));
    output_of(cc.arg("-o").arg(lake.path("frames")));
    output_of(&mut lake.with_path("collect hotspots -r result -- ./frames"));
    assert_eq!(lake.sql("SELECT domain, frames, slow >= 3 FROM frame_rates"), "game, 3, true");
    assert_eq!(
        lake.sql("SELECT name, min, max FROM counter_ranges ORDER BY name"),
        "load, -0.5, 1.5; sprites, 2.0, 6.0"
    );
    assert_eq!(lake.sql("SELECT kind, count FROM diagnostics WHERE kind <> 'no_symbols'"), "unpaired, 1");
}
