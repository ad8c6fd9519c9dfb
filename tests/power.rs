//! SoC Watch, its open substitutes, and energy. The reports are written here in the tools' layouts, with made-up figures.

use std::os::unix::fs::PermissionsExt;

use crate::support::{Lake, assert_says, outcome};

const PREAMBLE: &str = "
Intel(R) SoC Watch for Windows* OS Version 0.0

Data Collection Started: 2026-03-04 05:06:07 GMT
QPC Clock Frequency (MHz): 10
Collection duration (sec):2
Collection begin timestamp: 50000000

";
const SUMMARY: &str = "Core C-State Summary: Residency (Percentage and Time)
C-State, Core_0 Residency (%), Core_0 Residency (msec)
-------, --------------------, -----------------------
CC0    , 25.00               , 500.00
CC6    , 75.00               , 1500.00

Core C-State (OS) Summary: Residency (Percentage and Time)
C-State, Core_0 Residency (%), Core_0 Residency (msec)
-------, --------------------, -----------------------
ACPI C3, 100.00              , 2000.00

CPU P-State/Frequency Summary: Residency (Percentage and Time)
P-State , Frequency (MHz), Core_0 Residency (%)
-------, ---------------, --------------------
P0      , 801 -- 900     , 25.00
CPU Idle, 0              , 75.00

Core Wakeups (OS) Summary: Type Count
Wakeup Type, Core_0 Count
-----------, ------------
INT        , 700
Total      , 700

Fan Summary: Speed
Fan, Speed (rpm)
---, -----------
A  , 900

Package Power Summary: Average Rate and Total
Component, Metric Type, Average Rate (mW), Total (mJ)
---------, -----------, -----------------, ----------
Package_0, Power      , 4500.00          , 9000.00
";
const TIMED: &str = "Package Power - Package_0
Sample #, Continuous Time (usec), Duration (ms), Power (mJ)
       1,                   0.00,          0.00,        0.0
       2,              500000.00,        500.00,     6000.0
       3,             2000000.00,       1500.00,     3000.0

Package Power - Package_0 : Instantaneous rate
Sample #, Continuous Time (usec), Duration (ms), Power (mW)
       1,                   0.00,          0.00,       0.00
       2,              500000.00,        500.00,   12000.00
       3,             2000000.00,       1500.00,    2000.00
";
const ENERGY: &str = "SELECT domain, round(joules, 6), round(mean_watts, 6) FROM energy ORDER BY domain, scope";

#[test]
fn rows_that_a_stray_line_cuts_off_from_their_section_are_reported() {
    let lake = Lake::new();
    lake.write("input", format!("{PREAMBLE}{}", TIMED.replacen("       3,", "load starts here\n       3,", 1)));
    assert_says(&lake.run("import -q input -r result").stderr, &["1 record(s)", "line 13", "parts the rows below"]);
    lake.refuses("import -q input -r result --strict", 1, "parts the rows below");
}

#[test]
fn long_timed_sections_lose_no_row_and_a_bad_one_is_named_by_its_line() {
    let section = |package: usize| {
        let rows: String =
            (0..100_000).map(|row| format!("{row:8},{:16}.00,    1.00,    {}.0\n", 1000 * row, 2 + package)).collect();
        format!(
            "\nPackage Power - Package_{package}\nSample #, Continuous Time (usec), Duration (ms), Power (mJ)\n{rows}"
        )
    };
    let file = format!("{PREAMBLE}{}{}", section(0), section(1).replace(" 70000000.00", " soon"));
    let lake = Lake::with(&file);
    let sums = "SELECT count(*), sum(dur), sum(value) FROM counters GROUP BY scope ORDER BY scope";
    assert_eq!(lake.sql(sums), "100000, 99999000000, 200000.0; 99999, 99999000000, 299997.0");
    let line = 1 + file.lines().position(|line| line.contains("soon")).unwrap();
    assert_says(&lake.sql("SELECT message FROM diagnostics"), &["1 record(s)", &format!("line {line}:")]);
}

#[test]
fn readings_do_not_overlap_where_chunks_end_in_bad_rows() {
    let time = |row: usize| if row.is_multiple_of(5) { (1000 * row).to_string() } else { "soon".to_owned() };
    let rows: String = (0..300_000).map(|row| format!("{row:8},{:>16},  1.00,  2.0\n", time(row))).collect();
    let header = "Package Power - Package_0\nSample #, Continuous Time (usec), Duration (ms), Power (mJ)";
    let lake = Lake::with(format!("{PREAMBLE}\n{header}\n{rows}"));
    assert_eq!(lake.sql("SELECT count(*), sum(dur) FROM counters"), "60000, 299995000000");
}

#[test]
fn a_summary_gives_the_same_figures_as_written_and_as_a_spreadsheet_saves_it() {
    let clean = format!("{PREAMBLE}{SUMMARY}");
    let quoted = clean.replace(", 25.00", ",\"25,00\"").replace(", 9000.00", ",\"9000,00\"");
    let saved = clean.replace(", ", ";").replace(".00", ",00").replace('\n', ";;\r\n");
    let grouped = [
        clean.replace(" 9000.00", "\"9,000.00\""),
        saved.replace("9000,", "9.000,"),
        saved.replace("9000,", "9\u{a0}000,"),
    ];
    for form in [clean.clone(), quoted, saved.trim_end().to_owned(), saved].into_iter().chain(grouped) {
        let lake = Lake::with(form);
        assert_eq!(lake.sql(ENERGY), "package, 9.0, 4.5");
        assert_eq!(
            lake.sql("SELECT basis, state, percent FROM idle_residency"),
            "hardware, CC0, 25.0; hardware, CC6, 75.0; os, ACPI C3, 100.0"
        );
        assert_eq!(lake.sql("SELECT mhz, total_ns FROM frequency_residency"), "0.0, 1500000000; 900.0, 500000000");
        assert_eq!(lake.sql("SELECT cause, count, per_s FROM wakeups"), "INT, 700, 350.0");
        assert_eq!(lake.sql("SELECT scope, value, unit FROM metrics WHERE section LIKE 'Fan%'"), "A, 900.0, rpm");
    }
}

#[test]
fn one_run_counts_once_and_lends_its_tick_rate_to_the_phases() {
    let lake = Lake::new();
    lake.write(
        "run/a.csv",
        "name,start_tsc.QPC,end_tsc\nburst,50000000,55000000\ncalm,55000000,70000000\nblink,60000000,60000100\n",
    );
    lake.write("run/run.csv", format!("{PREAMBLE}{SUMMARY}"));
    lake.write("run/run_trace.csv", format!("{PREAMBLE}{TIMED}"));
    lake.write(
        "run/Automation_Summary.csv",
        "Output_Name,Collection_Time,Duration (sec),Package Power Summary: Average Rate and Total_Component_Package_0_Metric Type_Power_Total (mJ),\n\
         run,2026-03-04 05:06:07 GMT,2,9000,\n",
    );
    lake.import("run");
    assert_eq!(lake.sql(ENERGY), "package, 9.0, 4.5");
    assert_eq!(lake.sql("SELECT name, joules FROM phase_energy"), "burst, 6.0; calm, 3.0; blink, ");
    assert_eq!(lake.view("platform-power-analysis --time-filter 0.25:0.5", "energy", "joules"), "3.0");
}

#[test]
fn the_automation_summary_is_read_in_any_letter_case() {
    let file = "Output_Name,Collection_Time,Duration (sec),Package Power Summary: Average Rate and Total_Component_Die_0_Metric Type_Power_Total (mJ),\n\
        run,2026-03-04 05:06:07 GMT,2,9000,";
    for form in [file.to_owned(), file.to_uppercase(), file.to_lowercase()] {
        assert_eq!(Lake::with(form).sql(ENERGY), "package, 9.0, 4.5");
    }
}

#[test]
fn the_wakeup_reports_tables_are_kept() {
    let table = "ISR Statistics,\nInterrupt Service Routine,Total ISR,Caused Core Wakeups,\nnic.sys,50,40( 80.00%),\n";
    let lake = Lake::with(format!("{PREAMBLE}{table}"));
    assert_eq!(
        lake.sql("SELECT scope, name, value FROM metrics ORDER BY value"),
        "nic.sys, Caused Core Wakeups, 40.0; nic.sys, Total ISR, 50.0"
    );
}

#[test]
fn a_raw_result_goes_through_the_users_socwatch_or_gets_the_command() {
    let lake = Lake::new();
    lake.write("my run.sw2", [0x00, 0x0d, 0xe3, 0x07, 0, 0, 0, 0x80]);
    let import = || outcome(lake.command("import -r result").arg("my run.sw2").env("PATH", lake.path("bin")));
    assert_says(&import().stderr, &["socwatch -i '", "/my run' -o '", "-r sum -r int"]);
    lake.write("bin/socwatch", format!("#!/bin/sh\n[ -f \"$2.sw2\" ] && echo '{PREAMBLE}{TIMED}' >\"$4_trace.csv\"\n"));
    std::fs::set_permissions(lake.path("bin/socwatch"), PermissionsExt::from_mode(0o755)).unwrap();
    import();
    assert_eq!(lake.sql(ENERGY), "package, 9.0, 4.5");
}

#[test]
fn turbostats_summary_row_is_not_added_to_the_others() {
    let table = |time: u32, watts: u32| {
        format!(
            "Time_Of_Day_Seconds\tPackage\tCore\tCPU\tBusy%\tBzy_MHz\tC6\tC6%\tCPU%c6\tPkgWatt\n\
             {time}.0\t-\t-\t-\t10\t1990\t9\t80\t70\t{}\n{time}.0\t0\t0\t0\t10\t1990\t4\t80\t70\t{watts}\n\
             {time}.0\t0\t0\t1\t10\t1990\t5\t80\n{time}.0\t1\t0\t2\t10\t1990\t0\t80\t70\t1\n",
            watts + 1
        )
    };
    let lake = Lake::with(format!("turbostat version 0\n{}{}", table(1_800_000_002, 10), table(1_800_000_004, 20)));
    assert_eq!(lake.sql(ENERGY), "package, 60.0, 15.0; package, 4.0, 1.0");
    assert_eq!(
        lake.sql("SELECT basis, count(*), avg(percent) FROM idle_residency GROUP BY 1 ORDER BY 1"),
        "hardware, 2, 70.0; os, 3, 80.0"
    );
    assert_eq!(
        lake.sql("SELECT mhz, percent FROM frequency_residency WHERE scope = 'cpu1'"),
        "0.0, 90.0; 2000.0, 10.0"
    );
    assert_eq!(lake.number("SELECT sum(count) FROM wakeups"), 18);
}

#[test]
fn perf_stats_csv_and_json_agree() {
    let counts = [
        ("0.500000000", "4.00", "Joules", "power/energy-pkg/"),
        ("2.000000000", "2.00", "Joules", "power/energy-pkg/"),
        ("2.000000000", "300", "", "cstate_core/c6-residency/"),
        ("2.000000000", "400", "", "msr/tsc/"),
        ("2.000000000", "<not supported>", "", "cpu/event=1,umask=2/"),
    ];
    let csv =
        counts.map(|(time, value, unit, event)| format!("     {time},CPU0,{value},{unit},{event},999,100.00,,\n"));
    let json = counts.map(|(time, value, unit, event)| {
        format!("{{\"interval\" : {time}, \"cpu\" : \"0\", \"counter-value\" : \"{value}\", \"unit\" : \"{unit}\", \"event\" : \"{event}\"}}\n")
    });
    for lines in [csv, json] {
        let lake = Lake::with(format!("# started on Sat Jan  2 09:11:29 2027\n\n{}", lines.concat()));
        assert_eq!(lake.sql(ENERGY), "package, 6.0, 3.0");
        assert_eq!(lake.sql("SELECT scope, state, percent FROM idle_residency"), "cpu0, CC6, 75.0");
        assert_eq!(lake.sql("SELECT message FROM diagnostics"), "");
    }
}

#[test]
fn a_sensor_that_averages_gives_no_figure_for_a_shorter_phase() {
    let lake = Lake::of("@cuda/phases @counters/nvidia-smi.csv");
    assert_eq!(
        lake.sql("SELECT name, mean_watts > 500 FROM phase_energy ORDER BY name"),
        "flush, ; load, ; train, true; wait, "
    );
    assert_says(&lake.report("platform-power-analysis"), &["to give a figure for load, wait, flush"]);
}
