//! `collect` over real SSH, against the lab guest. They run one at a time, since each traces the whole guest.
//! No Android device or Xeon Phi is at hand, so `adb` and the card's name lead to the guest too.

use std::fs::{self, File};
use std::process::Command;

use super::{Background, output_of, setting, with_workload};
use crate::support::{Lake, assert_says, outcome, wait_until};

const SLOW_DISK: &str = "/dev/vdc";

struct Guest(Lake);

impl Guest {
    fn new() -> Guest {
        let guest = Guest(with_workload());
        let config = fs::read_to_string(setting("TOOLS_SSH_CONFIG")).unwrap();
        guest.0.write("ssh_config", config.replace("Host lab", "Host lab mic0"));
        guest
            .0
            .write_program("bin/ssh", &format!("exec /usr/bin/ssh -F {} \"$@\"", guest.0.path("ssh_config").display()));
        guest.put("workload", "/srv/demo/workload");
        guest
    }

    fn ssh(&self, line: &str) -> Command {
        let mut command = Command::new(self.0.path("bin/ssh"));
        command.args(["lab", line]);
        command
    }

    fn put(&self, name: &str, path: &str) {
        let line = format!("mkdir -p $(dirname {path}) && rm -f {path} && cat >{path} && chmod +x {path}");
        output_of(self.ssh(&line).stdin(File::open(self.0.path(name)).unwrap()));
    }

    fn put_program(&self, path: &str, script: &str) {
        self.0.write_program("program", script);
        self.put("program", path);
    }

    /// Processes, ftrace instances and files that a collection has left.
    fn remains(&self) -> String {
        let line = "pgrep -a '^(perf|workload|dd|perfetto|turbostat)$'; pgrep -af 'record[.]sh'; ls /sys/kernel/tracing/instances; \
            cat /sys/kernel/tracing/set_event; ls -d /tmp/tracelake* /data/local/tmp/* /data/misc/*/* ~/.mfx_trace";
        outcome(&mut self.ssh(line)).stdout
    }
}

#[test]
#[ignore = "needs the lab guest"]
fn disk_io_finds_the_known_writes_with_a_custom_collector_and_odd_arguments() {
    let (guest, odd) = (Guest::new(), ["a b", "it's", "\"q\" $HOME `id` \\", "", "*", "new\nline"]);
    let collector = r#"case $AMPLXE_COLLECT_CMD in start) echo tsc.UTC,sectors.COUNT;; esac >>"$VTUNE_DATA_DIR/disk-hostname-$VTUNE_HOSTNAME.csv"
        echo "$(date -u '+%F %T.%N'),$(awk '{print $7}' /sys/block/vdc/stat)" >>"$AMPLXE_DATA_DIR/disk-hostname-$AMPLXE_HOSTNAME.csv""#;
    let (lake, script) = (&guest.0, format!("printf '[%s]' \"$@\"; exec /srv/demo/workload write {SLOW_DISK} 500"));
    let mut command = lake.with_path(
        "-collect disk-io -r result -target-system ssh:root@lab -knob enable-io-stacks=true -custom-collector",
    );
    let report = output_of(command.args([collector, "--", "sh", "-c", &script, "sh"]).args(odd));
    assert_says(&report, &[&format!("[{}]", odd.join("][")), "workload (pid ", "is I/O-bound"]);
    assert_eq!(lake.sql("SELECT requests, write_bytes FROM io_devices WHERE device = '254,32'"), "500, 32768000");
    assert_eq!(lake.sql("SELECT total * 512 FROM counter_totals"), "32768000.0");
    assert_eq!(lake.sql("SELECT requests FROM io_callers WHERE function = 'main'"), "500");
    assert_eq!(lake.sql("SELECT bool_and(aligned), count(DISTINCT timeline), min(host) FROM sources"), "true, 1, lab");
    assert!(lake.number("SELECT requests FROM io_callers WHERE function = 'vfs_write'") >= 500);
    assert_eq!(guest.remains(), "");
}

#[test]
#[ignore = "needs the lab guest"]
fn system_overview_counts_the_disks_interrupts_and_knows_the_launched_tree() {
    let guest = Guest::new();
    let (lake, count) = (&guest.0, "awk '/virtio4-req/ { n += $2 } END { print n }' /proc/interrupts");
    let script = format!("before=$({count}); /srv/demo/workload write {SLOW_DISK} 100; echo $(($({count}) - before))");
    let collector = "echo $AMPLXE_COLLECT_CMD >>$AMPLXE_DATA_DIR/events";
    let mut command = lake.with_path("collect system-overview -q -r result --target-system ssh:lab --custom-collector");
    let interrupts = output_of(command.args([collector, "--", "sh", "-c", &script]));
    assert_eq!(lake.sql("SELECT sum(count) FROM irq_totals WHERE name LIKE 'virtio4-req%'"), interrupts.trim());
    assert!(interrupts.trim().parse::<i64>().unwrap() >= 100);
    assert_eq!(lake.sql("SELECT DISTINCT process FROM workload ORDER BY 1"), "awk; sh; workload");
    assert_eq!((lake.read("result/raw/data/events"), guest.remains()), ("start\nstop\n".to_owned(), String::new()));
}

#[test]
#[ignore = "needs the lab guest"]
fn after_a_dropped_connection_nothing_runs_on_and_the_recording_is_fetched() {
    let guest = Guest::new();
    let lake = &guest.0;
    let mut collect = Background::of(
        &mut lake.with_path("collect disk-io -q -r result --target-system ssh:lab -- /srv/demo/workload spin 1000000"),
    );
    wait_until(|| lake.run("control status -r result").code == Some(0));
    std::thread::sleep(std::time::Duration::from_secs(1));
    // The guest's end of the connection, which is the supervisor's parent.
    output_of(&mut guest.ssh("kill -9 $(ps -o ppid= -p $(pgrep -of 'record[.]sh --supervise'))"));
    assert!(collect.0.wait().unwrap().success());
    assert_eq!(lake.sql("SELECT function FROM hotspots LIMIT 1"), "parse");
    assert_eq!(guest.remains(), "");
}

#[test]
#[ignore = "needs the lab guest"]
fn without_the_rights_it_says_what_to_change_and_changes_nothing() {
    let guest = Guest::new();
    let paranoid = || output_of(&mut guest.ssh("cat /proc/sys/kernel/perf_event_paranoid"));
    let before = paranoid();
    for (analysis, advice) in
        [("hotspots -d 1", "sudo sysctl kernel.perf_event_paranoid=0"), ("power -d 1", "SoC Watch or turbostat")]
    {
        guest.0.write("record.sh", guest.0.stdout(&format!("collect {analysis} --print-commands")));
        guest.put("record.sh", "/srv/demo/record.sh");
        let refused = outcome(
            &mut guest
                .ssh("setpriv --reuid 65534 --regid 65534 --clear-groups sh /srv/demo/record.sh /tmp/tracelake-nobody"),
        );
        assert!(refused.code == Some(1) && refused.stderr.contains(advice), "{}", refused.stderr);
    }
    assert_eq!((paranoid(), guest.remains()), (before, String::new()));
}

#[test]
#[ignore = "needs the lab guest"]
fn power_runs_turbostat_and_the_gpu_analyses_the_intercept_layer() {
    let guest = Guest::new();
    let turbostat = r#"trap exit INT; printf 'Time_Of_Day_Seconds\tBusy%%\tBzy_MHz\tTSC_MHz\tPkgWatt\n' >"$6"
        while :; do printf '%s\t50.00\t2000\t2000\t12.00\n' "$(date +%s.%6N)" >>"$6"; sleep 0.1; done"#;
    // A shell cannot catch a signal that it was started to ignore, as real programs can.
    guest.put_program("/usr/local/bin/turbostat", "exec env --default-signal=INT sh /srv/demo/turbostat \"$@\"");
    guest.put_program("/srv/demo/turbostat", turbostat);
    guest.put_program(
        "/usr/local/bin/cliloader",
        "echo \"intercepted $CLI_ChromePerformanceTiming ${CLI_DumpDir##*/data/}\"; exec \"$@\"",
    );
    let collect = |arguments: &str| outcome(&mut guest.0.with_path(&format!("collect {arguments}")));
    let (power, gpu) =
        (collect("power --target-system ssh:lab -d 1"), collect("cpugpu-concurrency --target-system ssh:lab -- true"));
    output_of(&mut guest.ssh("rm /usr/local/bin/turbostat /usr/local/bin/cliloader"));
    assert_says(&(power.stdout + &power.stderr), &["12 W on average"]);
    assert_says(&(gpu.stdout + &gpu.stderr), &["intercepted 1 opencl"]);
    assert_eq!(guest.remains(), "");
}

#[test]
#[ignore = "needs the lab guest"]
fn a_host_launch_records_host_and_card_into_one_result() {
    let guest = Guest::new();
    output_of(
        &mut guest.0.with_path("collect hotspots -r result --target-system mic-host-launch -- ./workload spin 100"),
    );
    let hosts = "SELECT count(DISTINCT host), count(*) FILTER (WHERE host = 'lab' AND format = 'perf') FROM sources";
    assert_eq!(guest.0.sql(hosts), "2, 1");
    output_of(
        &mut guest.0.with_path("collect hotspots -r native --target-system mic-native:0 -- /srv/demo/workload spin 20"),
    );
    assert_eq!(guest.0.sql_on("-r native", "SELECT function FROM hotspots LIMIT 1"), "parse");
    assert_eq!(guest.remains(), "");
}

#[test]
#[ignore = "needs the lab guest"]
fn an_android_package_is_recorded_with_simpleperf_and_perfetto() {
    let guest = Guest::new();
    let lake = &guest.0;
    lake.write_program(
        "bin/adb",
        r#"[ "$1 $2 $3 $4" = "-s phone shell -T" ] && exec ssh lab "PATH=/srv/android:\$PATH; $5""#,
    );
    lake.write("trace", crate::perfetto::device());
    guest.put("trace", "/srv/android/trace");
    guest.put("workload", "/srv/android/com.example.a");
    for (name, script) in [
        ("mkfifo", "exit 1"),
        ("pm", r#"[ "$2" = com.example.a ]"#),
        ("am", r#"pkill -x "$2""#),
        ("monkey", r#"setsid /srv/android/"$2" spin 1000000 >/dev/null 2>&1 &"#),
        (
            "perfetto",
            r#"grep -q 'collect_power_rails\|sched/sched_switch' && cp /srv/android/trace "$5" && exec sleep 1000"#,
        ),
        (
            "simpleperf",
            r#"[ "$1" = record ] || { echo '100.00%  75.00%  /srv/android/com.example.a'; exit; }
            for word; do case $last in -o) file=$word ;; --app) app=$word ;; esac; last=$word; done
            until pid=$(pidof "$app"); do sleep 0.1; done
            exec perf record -q -N -e cpu-clock -k monotonic_raw -o "$file" -p "$pid""#,
        ),
    ] {
        guest.put_program(&format!("/srv/android/{name}"), script);
    }
    output_of(&mut guest.ssh("mkdir -p /data/local/tmp /data/misc/perfetto-traces"));
    output_of(&mut lake.with_path("collect disk-io -r result --target-system android:phone -d 4 -- com.example.a"));
    assert_eq!(
        lake.sql("SELECT DISTINCT function, module FROM hotspots WHERE function = 'parse'"),
        "parse, com.example.a"
    );
    assert_eq!(lake.sql("SELECT format FROM sources ORDER BY format"), "collection; perf; perfetto");
    assert_eq!(guest.remains() + &outcome(&mut guest.ssh("pidof com.example.a")).stdout, "");
}
