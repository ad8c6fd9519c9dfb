//! The interval CSV, as collectors write it and as people save it.

use crate::support::{Lake, assert_says};

const CLEAN: &str = "name,start_tsc.CLOCK_MONOTONIC_RAW,end_tsc,pid,tid\nframe,9000,9016,,\nparse,9002,9004,410,412\n";
const ROWS: &str = "SELECT name, ts, dur, pid, tid, kind FROM tasks ORDER BY ts";

#[test]
fn saved_forms_give_the_rows_of_the_clean_file() {
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms = [
        CLEAN.to_owned(),
        CLEAN.replace('\n', "\r").replace("end_tsc", "End TSC").replace("9002", "9.002E+03"),
        CLEAN.replace(',', ";").replace('\n', "\r\n"),
        CLEAN
            .replace(',', "\t")
            .replace("tid\n", "TID\n")
            .replace("start_tsc.CLOCK_MONOTONIC_RAW", "Start_TSC.clock_monotonic_raw"),
        format!("\u{feff}Run 7, exported\n\n{}", CLEAN.replace('\n', "\n,,,,\n# a note\n\n")),
        CLEAN.replace(',', " , ").trim_end().to_owned(),
        CLEAN.replace("412", "412.0").replace("9016", "\"9,016\"").replace("parse", "\"parse\""),
        "tid,end_tsc,note,start_tsc.CLOCK_MONOTONIC_RAW,pid,name\n,9016,x,9000,,frame\n412,9004,y,9002,410,parse\n"
            .to_owned(),
    ];
    for form in forms.map(String::into_bytes).into_iter().chain([utf16]) {
        let lake = Lake::with(&form);
        assert_eq!(
            lake.sql(ROWS),
            "frame, 9000, 16, , , frame; parse, 9002, 2, 410, 412, task",
            "{}",
            String::from_utf8_lossy(&form)
        );
        assert_eq!(lake.sql("SELECT message FROM diagnostics"), "");
    }
}

#[test]
fn bad_rows_are_counted_with_the_first_ones_line() {
    let good: String = (0..60_000).map(|row| format!("task {row},{row},{row},1,2\n")).collect();
    let lake = Lake::with(format!("{CLEAN}{good}back,9,1,,\nf<a, b>,1,2,3,4\nx,soon,2,,\n\"open,1,2,,\n{good}"));
    assert_eq!(lake.number("SELECT count(*) FROM tasks"), 120_002);
    assert_says(
        &lake.sql("SELECT count, message FROM diagnostics"),
        &["4, 4 record(s)", "first at line 60004: it ends before it starts"],
    );
}

#[test]
fn a_cut_last_row_is_left_out() {
    for cut in ["parse,9005,9006,410,41", "parse,9005,9006,4", "parse,90"] {
        assert_eq!(
            Lake::with(format!("{CLEAN}{cut}")).sql("SELECT kind, (SELECT count(*) FROM tasks) FROM diagnostics"),
            "truncated, 2",
            "{cut}"
        );
    }
}

#[test]
fn what_could_be_misread_stops_the_import() {
    let lake = Lake::new();
    for (file, words) in [
        (CLEAN.replace("9002", "9.00E+03"), "line 3: `9.00E+03` has lost digits"),
        (
            "name,start_tsc.UTC,end_tsc\na,05/06/2026 10:00:00,05/06/2026 10:00:01\n".to_owned(),
            "may have the day or the month first",
        ),
        (CLEAN.replace("CLOCK_MONOTONIC_RAW", "RDTSC"), "--tick-rate"),
        (CLEAN.replace("CLOCK_MONOTONIC_RAW", "SUNDIAL"), "line 1: `sundial` is not a clock"),
    ] {
        lake.write("in.csv", file);
        lake.refuses("import in.csv -r result", 1, words);
    }
}

#[test]
fn ticks_are_scaled_exactly() {
    let lake = Lake::new();
    lake.add(
        "a-hostname-Lab-7.csv",
        "name,start_tsc.RDTSC,end_tsc\na,7200000000000000012,7200000000000000036\n",
        "--tick-rate 2.4GHz",
    );
    assert_eq!(
        lake.sql("SELECT tasks.ts, tasks.dur, host FROM tasks JOIN sources USING (source)"),
        "3000000000000000005, 10, Lab-7"
    );
}
