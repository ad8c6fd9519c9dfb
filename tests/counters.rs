//! Counter CSV, and any CSV by a mapping.

use crate::support::{Lake, assert_says};

const READINGS: &str = "SELECT name, ts, value, kind, tid FROM counters ORDER BY name, ts";

#[test]
fn saved_forms_give_the_readings_of_the_clean_file() {
    let clean =
        "tsc.UTC,sent.COUNT,temp.INST,pid,tid\n1970-01-02 00:00:00.000000001,100,,4,5\n1970-01-02 00:00:01,,61.5,,\n";
    let forms = [
        clean.to_owned(),
        clean.replace(',', ";").replace("61.5", "61,5").replace('\n', "\r\n"),
        clean.replace(',', "\t").replace("tsc.UTC", "TSC.utc").replace(".COUNT", ".Count"),
        format!("\u{feff}Run 7\n\n{}", clean.replace('\n', "\n,,,,\n# a note\n").replace("61.5", "\"61,5\"")),
        clean.replace("02 00:00:01", "02T02:00:01+02:00").replace(',', " , "),
    ];
    for form in forms {
        let lake = Lake::with(&form);
        assert_eq!(
            lake.sql(READINGS),
            "sent, 86400000000001, 100.0, cumulative, 5; temp, 86401000000000, 61.5, level, ",
            "{form}"
        );
        assert_eq!(lake.sql("SELECT message FROM diagnostics"), "", "{form}");
    }
    assert_eq!(
        Lake::of("@counters/excel-hostname-lab.csv").sql("SELECT name, mean FROM counter_totals"),
        "Température, 62.0"
    );
}

#[test]
fn a_bad_cell_costs_its_row_and_an_ambiguous_one_stops_the_import() {
    let file = |cell: &str| format!("tsc.CLOCK_BOOTTIME,a.INST,b.INST\n1,1,2\n2,3,{cell}\n3,5,6\n");
    let lake = Lake::with(file("soon"));
    assert_eq!(lake.sql("SELECT name, sum(value) FROM counters GROUP BY name ORDER BY name"), "a, 6.0; b, 8.0");
    assert_says(&lake.sql("SELECT message FROM diagnostics"), &["line 3: `soon`"]);
    lake.write("in.csv", file("\"1,234\""));
    lake.refuses("import in.csv", 1, "a decimal comma or a thousands comma");
}

#[test]
fn totals_are_the_sum_of_the_increases_however_they_are_split() {
    let mut random = fastrand::Rng::with_seed(6);
    let (mut rows, mut counts, mut total) = (Vec::new(), [0, 0], 0);
    for step in 0..2000 {
        let (thread, increase) = (step % 2, random.i64(1..50));
        let is_reset = step < 2 || random.u8(..50) == 0;
        counts[thread] = if is_reset { 0 } else { counts[thread] + increase };
        total += if is_reset { 0 } else { increase };
        rows.push(format!("{},{},{thread}\n", 1000 * step, counts[thread]));
    }
    random.shuffle(&mut rows);
    let lake = Lake::with(format!("tsc.CLOCK_MONOTONIC,sent.COUNT,tid\n{}", rows.concat()));
    lake.add("frames.csv", "name,start_tsc.CLOCK_MONOTONIC,end_tsc\na,0,777777\nb,777777,2000000\n", "");
    for view in ["counter_totals", "counters_over_time", "task_counters"] {
        assert_eq!(lake.number(&format!("SELECT CAST(round(sum(total)) AS BIGINT) FROM {view}")), total, "{view}");
    }
}

#[test]
fn the_options_that_a_refusal_offers_read_the_file() {
    let lake = Lake::new();
    lake.write("meter.csv", "Meter 3\nTime;Power[W];Note\n2026-05-06 12:00:00;10;a\n2026-05-06 12:00:02;30;b\n");
    lake.refuses("import meter.csv", 1, "--time Time --counter 'Power[W]'");
    lake.import("meter.csv --time Time --counter Power[W] --zone +02:00");
    // `date -ud '2026-05-06 10:00' +%s` gives 1778061600.
    assert_eq!(lake.number("SELECT min(ts) FROM counters"), 1_778_061_600_000_000_000);
    assert_eq!(lake.sql("SELECT domain, joules, mean_watts FROM energy"), "platform, 40.0, 20.0");

    let lake = Lake::new();
    lake.write("jobs.csv", "job,start,duration(ms)\nload,1.000000001,2.5\n");
    lake.refuses("import jobs.csv", 1, "--time start --time-unit s|ms|us|ns --duration 'duration(ms)' --name job");
    lake.import("jobs.csv --time start --time-unit s --duration duration --name job");
    assert_eq!(lake.sql("SELECT name, ts, dur FROM tasks"), "load, 1000000001, 2500000");
}

#[test]
fn a_row_of_units_under_the_header_gives_the_units() {
    let lake = Lake::new();
    lake.add("meter.csv", "t,P\nms,[mW]\n0,500\n2000,1500\n", "--time t");
    assert_eq!(lake.sql("SELECT name, joules, (SELECT count(*) FROM diagnostics) FROM energy"), "P, 2.0, 0");
}

#[test]
fn an_energy_column_must_say_whether_it_is_a_running_total() {
    let lake = Lake::new();
    lake.write("meter.csv", "t(s),E(Wh)\n0,1\n10,1.5\n");
    lake.refuses("import meter.csv --time t", 1, "--cumulative or --delta");
    lake.import("meter.csv --time t --cumulative E");
    assert_eq!(lake.sql("SELECT joules, mean_watts FROM energy"), "1800.0, 180.0");
}

#[test]
fn two_anchors_correct_a_drifting_clock_and_units_are_scaled() {
    let lake = Lake::new();
    let options =
        "--time t --time-unit ms --counter mA=W*0.5 --domain dram --clock mono --anchor 0=100 --anchor 2000=102.2";
    lake.add("meter.csv", "t,mA,other\n0,4,1\n1000,4,1\n2000,4,1\n", options);
    assert_eq!(
        lake.sql("SELECT ts, value FROM counters ORDER BY ts"),
        "100000000000, 2.0; 101100000000, 2.0; 102200000000, 2.0"
    );
    assert_eq!(lake.sql("SELECT domain, joules FROM energy"), "dram, 4.4");
}
