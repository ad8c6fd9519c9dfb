//! The HTML page's content, and a user's own SQL as a report. How the page behaves is tested in `tools`.

use serde_json::Value;

use crate::support::text::block;
use crate::support::{Lake, assert_says};

pub const HOSTILE: &str = "</script><img src=x onerror=alert(1)>";

fn data(page: &str) -> Value {
    let (_, rest) = page.split_once("id=\"data\">").unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn the_summary_has_each_report_with_data_and_the_figures_of_the_text() {
    let data = data(&Lake::of("@cuda/phases --search-dir @cuda/symfs").report("summary --format html"));
    let pages = data["pages"].as_array().unwrap();
    let names: Vec<_> = pages.iter().map(|page| page["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["summary", "hotspots", "cpu-utilization", "tasks", "cpugpu-concurrency", "gpu-hotspots"]);
    assert_says(
        &pages[0].to_string(),
        &["decode_frames is what starves the GPU", "\"61.7 %\"", "CREATE MATERIALIZED VIEW gpu_verdict"],
    );
}

#[test]
fn a_page_is_the_same_when_memory_is_too_short_to_keep_views() {
    let lake = Lake::of("@cuda/phases --search-dir @cuda/symfs");
    let page = |memory: &str| data(&lake.report(&format!("summary --format html --time-filter 1:3 {memory}")));
    assert_eq!(page("--memory 100M"), page(""));
}

#[test]
fn a_name_from_a_trace_is_never_markup() {
    let lake = Lake::with(format!("name,start_tsc.MONO,end_tsc\n{HOSTILE},1,2000\n"));
    let page = lake.report("summary --format html");
    assert!(!page.contains("<img src=x") && data(&page).to_string().contains(HOSTILE));
    assert_says(&lake.report("tasks --format markdown"), &["\\</script\\>\\<img"]);
}

#[test]
fn a_spike_of_microseconds_survives_in_a_trace_of_an_hour() {
    let requests = |us: i64, count: i64| {
        let stage = |us, stage| (0..count).map(move |number| block(us, 7, stage, &format!("8,0 W {} 8", number * 8)));
        stage(us, "rq_issue").chain(stage(us + 3, "rq_complete")).collect::<String>()
    };
    let data = data(
        &Lake::with(requests(1, 1) + &requests(1_800_000_000, 30) + &requests(3_600_000_000, 1))
            .report("disk-io --format html"),
    );
    let queue = data["series"].as_array().unwrap().iter().find(|line| line["panel"] == "Disk queue").unwrap();
    assert_eq!(queue["peak"].to_string(), "[1,30,1]");
}

#[test]
fn a_bin_takes_the_phase_with_the_most_time_however_short_its_tasks_are() {
    // In each 10 µs, `Step` has six, in two tasks, and `load` has four. In the second half they have two and eight.
    let tasks = |turn: i64| {
        let (start, step) = (1_000_000 + turn * 10_000, if turn < 10_000 { 3000 } else { 1000 });
        let [second, load, end] = [start + step, start + 2 * step, start + 10_000];
        format!("Step#1,{start},{second},1,1\nStep #2,{second},{load},1,1\nload,{load},{end},1,1\n")
    };
    let rows: String = (0..20_000).map(tasks).collect();
    let data = data(&Lake::with(format!("name,start_tsc.MONO,end_tsc,pid,tid\n{rows}")).report("tasks --format html"));
    let name = |label: &Value| data["names"][label.as_u64().unwrap() as usize].as_str().unwrap();
    let labels: Vec<_> = data["bands"][0]["label"].as_array().unwrap().iter().map(name).collect();
    let half = labels.len() / 2;
    assert_eq!(labels, [["Step"].repeat(half), ["load"].repeat(half)].concat());
}

#[test]
fn a_file_of_sql_is_a_report_in_every_format() {
    let lake = Lake::of("@csv/render-hostname-lab.csv");
    lake.write("frames.sql", "CREATE VIEW own AS SELECT * FROM filtered.tasks;\n-- Time in frames\nSELECT count(*) AS frames, sum(dur) AS total_ns FROM own WHERE kind = 'frame';\n");
    assert_says(&lake.report("frames.sql"), &["Time in frames\n", "4  81.0 ms"]);
    assert_says(&lake.report("frames.sql --format markdown"), &["### Time in frames", "| 4 | 81.0 ms |"]);
    assert_eq!(lake.report("frames.sql --format csv"), "frames,total_ns\n4,81000000\n");
    assert_eq!(lake.report("frames.sql --format csv --time-filter :1ms"), "frames,total_ns\n1,1000000\n");
    assert_eq!(
        serde_json::from_str::<Value>(&lake.report("frames.sql --format json")).unwrap()["frames"][0]["total_ns"],
        81_000_000
    );
    assert_eq!(
        data(&lake.report("frames.sql --format html"))["pages"][0]["tables"][0]["columns"][1]["cells"][0],
        "81.0 ms"
    );
}
