//! VTune's command line. The figures are those of our own reports, which other tests hold against perf.

use inferno::collapse::Collapse;

use crate::support::{Lake, assert_says, outcome};

fn lake() -> Lake {
    let lake = Lake::new();
    lake.stdout("-q -import @lab/hotspots/fp.perf.data.zst -search-dir @lab/symfs -r result");
    lake
}

#[test]
fn hotspots_have_vtunes_columns_in_every_spelling() {
    let lake = lake();
    let csv = lake.stdout("-report hotspots -r result -format csv -csv-delimiter comma");
    let (header, rows) = csv.split_once('\n').unwrap();
    assert!(
        header.starts_with("Function,CPU Time,")
            && header.ends_with(",Module,Function (Full),Source File,Start Address"),
        "{header}"
    );
    let top = lake.sql("SELECT function || ',' || round(cpu_time_ns / 1e9, 4) FROM hotspots LIMIT 1");
    assert!(rows.starts_with(&top[..top.len() - 1]), "{top} {rows}");
    lake.stdout("-R hotspots --result-dir=result -form=csv -csv-delim , -report-out out.csv -limit 0");
    assert_eq!(lake.read("out.csv"), csv);

    let by_module = lake.stdout("-R hotspots -r result -format csv -group-by module -filter module!=[kernel.kallsyms] -column CPU -s Module -limit 1");
    assert!(
        by_module.starts_with("Module\tCPU Time\t")
            && by_module.lines().count() == 2
            && by_module.contains("\nhotspots\t"),
        "{by_module}"
    );
    assert_says(&lake.stdout("-R hotspots -r result -time-filter 0:0.5"), &["Function  ", "\n-----", "s  "]);
}

#[test]
fn inferno_reads_the_top_down_report() {
    let lake = lake();
    let mut command =
        lake.command("-R top-down -r result -call-stack-mode all -format csv -csv-delimiter comma -filter");
    let csv = outcome(command.args(["Function Stack", "-column=CPU Time:Self,Module"])).stdout;
    let mut folded = Vec::new();
    inferno::collapse::vtune::Folder::default().collapse(csv.as_bytes(), &mut folded).unwrap();
    let folded = String::from_utf8(folded).unwrap();
    let ms = |part: &str| {
        folded
            .lines()
            .filter(|line| line.contains(part))
            .map(|line| line.rsplit(' ').next().unwrap().parse::<i64>().unwrap())
            .sum::<i64>()
    };
    let top = lake.sql("SELECT function FROM hotspots LIMIT 1");
    // It rounds each line to a millisecond.
    assert!(
        (ms(&top) - lake.number(&format!("SELECT total_ns / 1000000 FROM hotspots_total WHERE function = '{top}'")))
            .abs()
            <= 3,
        "{folded}"
    );
    assert!((ms("Total") - lake.number("SELECT sum(dur) / 1000000 FROM samples")).abs() <= 20, "{folded}");
}

#[test]
fn each_report_has_its_header() {
    let lake = lake();
    lake.import("@cuda/phases @csv @lab/power --host other");
    for (arguments, header) in [
        ("summary", "Hierarchy Level,Metric Name,Metric Value\n1,Elapsed Time,"),
        ("hw-events", "Function,Hardware Event Count:cpu-clock,Module,"),
        ("callstacks", "Function,Function Stack,CPU Time,Module,"),
        ("top-down", "Function Stack,CPU Time:Total,CPU Time:Self,Module,Timeline\nTotal,100.000000,0.0,"),
        ("gprof-cc", "Index,% CPU Time:Total,CPU Time:Self,CPU Time:Children,Name,Index,Timeline\n"),
        ("timeline -report-knob bin-count=5", "timeBin,Bin Start Time,Bin End Time,CPU Time:Self,Timeline\n0,0.0,"),
        ("platform-power-analysis", "Metric,Scope,Name,Value,Unit\nC-State Residency,"),
        ("hotspots -group-by computing-task", "Computing Task,Work Size:Global,"),
        ("hotspots -group-by task", "Task Type,CPU Time,Task Time,Task Count,"),
        ("hotspots -group-by frame-domain", "Frame Domain,Frame Time,"),
        ("hotspots -group-by source-line", "Source File,Source Line,CPU Time,"),
        ("hotspots -group-by thread,function-only", "TID,Thread,Function,CPU Time,"),
    ] {
        let csv = lake.stdout(&format!("-report {arguments} -r result -format csv -csv-delimiter comma"));
        assert!(csv.starts_with(header) && csv.lines().count() > 1, "{arguments}: {csv:.300}");
    }
    assert_says(
        &lake.stdout("-report summary -r result"),
        &["Elapsed Time: ", "\n    CPU Time: ", "Top Hotspots", "\n | "],
    );
}

#[test]
fn the_events_of_two_timelines_stay_apart() {
    let lake = Lake::new();
    lake.stdout("batch -q @repeats/build=slower --search-dir @lab/symfs -r lake");
    let query =
        "SELECT sum(period), timeline FROM samples WHERE function = 'parse' GROUP BY timeline ORDER BY timeline";
    let csv = lake.stdout("-report hw-events -r lake -format csv -filter function=parse -column Count,Timeline");
    let rows: Vec<_> = csv.lines().skip(1).map(|line| line.replace("parse\t", "").replace('\t', ", ")).collect();
    assert_eq!((rows.len(), rows.join("; ")), (5, lake.sql_on("-r lake", query)));
}

#[test]
fn two_results_are_compared_first_minus_second() {
    let lake = Lake::new();
    for build in ["same-a", "slower"] {
        lake.stdout(&format!("import -q @repeats/build={build}/1 --search-dir @lab/symfs -r {build}"));
    }
    let time = |result: &str| {
        lake.sql_on(&format!("-r {result}"), "SELECT cpu_time_ns FROM hotspots WHERE function = 'parse'")
            .parse::<f64>()
            .unwrap()
            / 1e9
    };
    let (first, second) = (time("same-a"), time("slower"));
    let expected = format!(
        "Function,Module,Result 1:CPU Time,Result 2:CPU Time,Difference:CPU Time\nparse,workload,{first:.6},{second:.6},{:.6}\n",
        first - second
    );
    assert_eq!(lake.stdout("-report hotspots -r same-a -r slower -format csv -csv-delimiter comma -limit 1"), expected);
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    let lake = lake();
    for (arguments, words) in [
        ("-collect hotspots -ring-buffer 5 -- true", "cannot honour -ring-buffer 5"),
        ("-collect hotspots -no-follow-child true", "cannot honour -no-follow-child"),
        (
            "-collect hotspots -knob enable-user-sync=true -mrte-mode=auto -no-allow-multiple-runs true",
            "enable-user-sync=true",
        ),
        ("-collect-with runsa -- true", "cannot honour -collect-with runsa"),
        ("-report vectspots -r result", "cannot honour -report vectspots"),
        ("-report hotspots -r result -group-by basic-block", "cannot honour -group-by basic-block"),
        ("-report hotspots -r result -loop-mode loop-only", "-loop-mode loop-only"),
        ("-report hotspots -r result -sort 1", "could be -sort-desc or -sort-asc"),
        ("-report hotspots -r result other", "`other` belongs to no option"),
        ("-report hotspots -r result -filter module:libc", "write it as KEY=VALUE"),
        ("-report hotspots -collect hotspots", "give one action"),
    ] {
        lake.refuses(arguments, 2, words);
    }
}
