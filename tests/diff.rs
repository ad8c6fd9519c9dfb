//! `tracelake diff`. In the fixture's `slower` build, parse does a tenth more work than in the other two.

use crate::support::text::{chrome, interval};
use crate::support::{Lake, assert_says};

fn repeats() -> Lake {
    let lake = Lake::new();
    lake.stdout("batch @repeats -r lake --search-dir @lab/symfs");
    lake
}

#[test]
fn a_function_that_is_a_tenth_slower_is_found_and_closes_the_gate() {
    let lake = repeats();
    for before in ["same-a", "same-b"] {
        let diff = format!("diff -r lake --before build={before} --after build=slower");
        let csv = lake.stdout(&format!("{diff} --format csv --view function_changes"));
        let changed: Vec<Vec<_>> =
            csv.lines().skip(1).filter(|line| !line.ends_with(",same")).map(|line| line.split(',').collect()).collect();
        assert!(
            changed.len() == 1 && changed[0][1] == "parse" && (8.0..12.0).contains(&changed[0][6].parse().unwrap()),
            "{csv}"
        );
        lake.refuses(&format!("{diff} --fail-on function=5%"), 3, "function parse is worse by");
        lake.stdout(&format!("{diff} --fail-on function=15%,function:render"));
        lake.stdout(&format!("diff -r lake --before build=slower --after build={before} --fail-on any"));
    }
}

#[test]
fn unchanged_code_passes_in_every_format() {
    let lake = repeats();
    let diff = "diff -r lake --before build=same-a --after build=same-b --fail-on any,verdict";
    for format in ["text", "json", "markdown", "html"] {
        assert_says(&lake.stdout(&format!("{diff} --format {format}")), &["Nothing changed by more than the noise."]);
    }
    lake.refuses(&format!("{diff},kernel=5"), 2, "no such figure in common");
    lake.refuses("diff -r lake --before build=same-a --after build=other", 2, "no run fits --after");
    lake.refuses("diff -r lake --before build!=slower --after build=same-a", 2, "fits both");
}

#[test]
fn the_p_value_is_welchs() {
    let lake = Lake::new();
    for (side, lengths) in [("a", &[19, 22, 20, 23, 21][..]), ("b", &[28, 24, 33, 27])] {
        for (number, length) in lengths.iter().enumerate() {
            lake.write(
                &format!("{side}/{number}.csv"),
                format!("name,start_tsc.MONO,end_tsc,pid,tid\nstep,0,{length},1,1\n"),
            );
        }
        lake.stdout(&format!("batch {side} -r lake-{side}"));
    }
    // scipy.stats.ttest_ind(a, b, equal_var=False) gives 0.0264; there are two figures, so Holm doubles it.
    let query = "SELECT kind, change, round(noise, 6), round(p_value / 2, 4) FROM changes";
    assert_eq!(lake.sql_on("-r lake-a -r lake-b", query), "elapsed, 7.0, 2.0, 0.0264; task, 7.0, 2.0, 0.0264");
}

#[test]
fn single_runs_show_a_change_of_verdict_and_of_hardware() {
    let lake = Lake::new();
    for (name, gap, gpu) in [("before", 100, "A100"), ("after", 9000, "H100")] {
        let work = [
            interval("kernel", "gemm", 0, 1000, 1),
            interval("cpu_op", "load", 1000, gap, 0),
            interval("kernel", "gemm", 1000 + gap, 1000, 2),
        ];
        lake.write(
            "trace.json",
            chrome(&work).replacen('{', &format!("{{\"deviceProperties\":[{{\"id\":0,\"name\":\"{gpu}\"}}],"), 1),
        );
        lake.stdout(&format!("import -q trace.json -r {name}"));
    }
    let outcome = lake.run("diff -r before -r after --fail-on verdict");
    assert_says(
        &outcome.stdout,
        &[
            "differ in the GPU (A100 and H100)",
            "GPU 0 changes from gpu (compute) to cpu (cpu_work)",
            "task load rises",
            "noise from run to run is not known",
        ],
    );
    assert_eq!(outcome.code, Some(3));
    lake.stdout("diff -r before -r after --fail-on kernel");
}
