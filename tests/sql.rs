//! `tracelake sql`.

use std::fs;

use crate::support::{Lake, assert_says};

#[test]
fn json_has_exact_numbers_nulls_and_every_column() {
    let lake = Lake::of("@cuda/four-streams");
    let json = lake
        .query("SELECT a.n, b.n, NULL AS none FROM (SELECT 1798880848320038733 AS n) a, (SELECT 'x\"' AS n) b", "json")
        .stdout;
    assert_eq!(json, "[\n{\"n\":1798880848320038733,\"n_2\":\"x\\\"\",\"none\":null}\n]\n");
    assert_eq!(lake.query("SELECT * FROM samples", "json").stdout, "[]\n");
    assert_eq!(lake.query("SELECT ts, dur FROM interrupts", "csv").stdout, "ts,dur\n");
}

#[test]
fn sums_of_floats_lose_nothing_to_the_order_of_the_rows() {
    let lake = Lake::of("@csv");
    // The large values cancel, and a plain sum would round the ones away.
    let rows = "(SELECT value AS n, value % 2 AS odd, [1e17, 1.0, -1e17][value % 3 + 1] AS x FROM range(60000))";
    assert_eq!(
        lake.sql(&format!("SELECT sum(x), avg(x * 3), sum(x) FILTER (WHERE n < 0) FROM {rows}")),
        "20000.0, 1.0, "
    );
    assert_eq!(lake.sql(&format!("SELECT sum(x) FROM {rows} GROUP BY odd HAVING avg(x) > 0")), "10000.0; 10000.0");
    assert_eq!(lake.sql(&format!("SELECT DISTINCT sum(x) OVER (PARTITION BY odd) FROM {rows}")), "10000.0");
    let windows =
        "SELECT sum(x) OVER (ORDER BY x), sum(x) OVER (ORDER BY x DESC), avg(x) OVER (ORDER BY x ROWS 1 PRECEDING)
        FROM (VALUES (1.0), (2.0), (4.0)) t(x) ORDER BY x";
    assert_eq!(lake.sql(windows), "1.0, 7.0, 1.0; 3.0, 6.0, 1.5; 7.0, 4.0, 3.0");
    let odd = "SELECT sum(DISTINCT x), sum(x / 0.0) > 1e308 FROM (VALUES (1.5), (1.5), (NULL)) t(x)";
    assert_eq!(lake.sql(odd), "1.5, true");
}

#[test]
fn heaviest_agrees_with_a_ranking_of_sums() {
    let rows = "SELECT value % 50 AS part, nullif(value * 7919 % 1009 % (1 + value % 50), 0) AS item, value * 31 % 17 / 15 AS weight
        FROM range(100000)";
    let ranked = "SELECT part, first_value(item ORDER BY weight DESC, item) FILTER (WHERE item IS NOT NULL)
        FROM (SELECT part, item, sum(weight) AS weight FROM rows GROUP BY part, item)";
    let lake = Lake::of("@csv");
    let by_part = |query: &str| lake.sql(&format!("WITH rows AS ({rows}) {query} GROUP BY part ORDER BY part"));
    assert_eq!(by_part("SELECT part, heaviest(item, weight) FROM rows"), by_part(ranked));
}

#[test]
fn a_query_cannot_change_the_result() {
    let lake = Lake::of("@csv/render-hostname-lab.csv");
    for statement in [
        "INSERT INTO tasks SELECT * FROM tasks",
        "DELETE FROM tasks",
        "COPY tasks TO 'result/tasks/more.parquet'",
        "EXPLAIN ANALYZE COPY tasks TO 'result/tasks/more.parquet'",
        "DROP TABLE tasks",
        "CREATE OR REPLACE VIEW tasks AS SELECT 1",
        "SET datafusion.runtime.temp_directory = 'result/tasks'",
    ] {
        assert_eq!(lake.query(statement, "csv").code, Some(1), "{statement}");
    }
    for path in ["result/manifest.json", "result/tasks/more.parquet", "result/../result/tasks/x"] {
        lake.refuses(&format!("report tasks -r result -o {path}"), 2, "would change the result");
    }
    assert_eq!(lake.number("SELECT count(*) FROM tasks"), 7);
    assert_eq!(fs::read_dir(lake.path("result/tasks")).unwrap().count(), 1);
}

#[test]
fn a_script_can_define_views_and_write_parquet() {
    let lake = Lake::of("@csv/render-hostname-lab.csv");
    lake.write(
        "script.sql",
        "\u{feff}CREATE VIEW frames AS SELECT * FROM tasks WHERE kind = 'frame';\r\nSELECT name, dur FROM frames;",
    );
    lake.stdout("sql -r result -f script.sql --format parquet -o frames.parquet");
    assert_eq!(lake.sql("CREATE EXTERNAL TABLE saved STORED AS PARQUET LOCATION 'frames.parquet'; SELECT count(*), sum(dur) FROM saved"), "4, 81000000");
    // A query that fails leaves an earlier output file as it was.
    let before = fs::read(lake.path("frames.parquet")).unwrap();
    lake.write("script.sql", "SELECT nothing FROM tasks");
    lake.refuses("sql -r result -f script.sql -o frames.parquet", 1, "nothing");
    assert_eq!(fs::read(lake.path("frames.parquet")).unwrap(), before);
}

#[test]
fn plain_sql_for_an_overlap_uses_the_overlap_join() {
    let lake = Lake::of("@cuda/phases");
    let query = "SELECT t.name, count(*) FROM samples s JOIN tasks t ON s.ts >= t.ts AND s.ts < t.ts + t.dur
        WHERE t.domain IS NULL AND s.module = 'libstage.so' GROUP BY 1 ORDER BY 1";
    assert_says(&lake.query(&format!("EXPLAIN {query}"), "text").stdout, &["OverlapJoinExec"]);
    assert_eq!(lake.sql(query), "load, 700; train, 1001");
}

#[test]
fn text_from_a_trace_stays_text() {
    let lake = Lake::with(
        "name,start_tsc.QPC,end_tsc\n".replace("QPC", "MONO")
            + "=HYPERLINK(1),1,2\n\x1b[2Jx'; DROP TABLE tasks; --,3,5\n",
    );
    assert_says(&lake.report("tasks --format csv"), &[",'=HYPERLINK(1),"]);
    assert_eq!(lake.query("SELECT -1 AS n, '-1' AS text", "csv").stdout, "n,text\n-1,'-1\n");
    for text in [lake.report("tasks"), lake.query("SELECT name FROM tasks", "text").stdout] {
        assert!(text.contains("\\u{1b}[2J") && !text.contains('\x1b'), "{text}");
    }
    let mut filtered = lake.command("report tasks -r result --format csv --filter");
    assert_says(
        &crate::support::outcome(filtered.arg("name=\x1b[2Jx'; DROP TABLE tasks; --")).stdout,
        &["DROP TABLE tasks; --,1,2,"],
    );
}

#[test]
fn a_query_that_is_too_deep_or_too_long_is_refused() {
    let lake = Lake::of("@csv/render-hostname-lab.csv");
    lake.write("deep.sql", format!("SELECT {}1{}", "(".repeat(5000), ")".repeat(5000)));
    lake.refuses("sql -r result -f deep.sql", 1, "RecursionLimitExceeded");
    lake.write("long.sql", " ".repeat(3 << 20));
    lake.refuses("sql -r result -f long.sql", 1, "past the limit of 1024 KiB");
}

#[test]
fn a_script_may_take_the_name_of_a_built_in_view() {
    let lake = Lake::of("@csv/render-hostname-lab.csv");
    let before = lake.sql("SELECT * FROM task_totals");
    assert_eq!(
        lake.sql("CREATE VIEW runs AS SELECT 7; CREATE TABLE battery AS VALUES (8); SELECT * FROM runs, battery"),
        "7, 8"
    );
    assert_eq!(lake.sql("CREATE VIEW _phases AS SELECT 1; SELECT * FROM task_totals"), before);
}

#[test]
fn a_window_over_partitions_of_any_size_agrees_with_a_grouping() {
    let lake = Lake::of("@csv/render-hostname-lab.csv");
    // Many partitions of one row, and some of several batches.
    let rows = "(SELECT value, nullif(60000 / value, 2) AS key FROM generate_series(1, 60000))";
    let query = format!(
        "SELECT count(*), count(*) FILTER (WHERE w.total <> g.total) FROM (SELECT key, sum(value) OVER (PARTITION BY key) AS total FROM {rows}) w
        JOIN (SELECT key, sum(value) AS total FROM {rows} GROUP BY key) g ON w.key IS NOT DISTINCT FROM g.key"
    );
    assert_eq!(lake.sql(&query), "60000, 0");
}

#[test]
fn lag_and_lead_find_their_neighbours_across_batches() {
    let lake = Lake::of("@csv/render-hostname-lab.csv");
    // Series of one row and of several batches, whose rows come in order and shuffled.
    for value in ["value", "value * 7919 % 60013"] {
        let rows = format!(
            "(SELECT *, 60012 / value AS key, 'a text too long to be inline ' || value AS text
            FROM (SELECT {value} AS value FROM generate_series(1, 60012)))"
        );
        let query = format!(
            "SELECT count(*), bool_and(before IS NOT DISTINCT FROM CASE WHEN 60012 / nullif(value - 1, 0) = key THEN value - 1 END),
                bool_and(after IS NOT DISTINCT FROM CASE WHEN 60012 / (value + 1) = key THEN replace(text, ' ' || value, ' ' || (value + 1)) END)
            FROM (SELECT *, lag(value) OVER w AS before, lead(text) OVER w AS after FROM {rows} WINDOW w AS (PARTITION BY key ORDER BY value))"
        );
        assert_eq!(lake.sql(&query), "60012, true, true");
        let count = |call: &str| {
            lake.number(&format!("SELECT count(*) FROM (SELECT {call} OVER (PARTITION BY key ORDER BY value) AS far FROM {rows}) WHERE far > 30006"))
        };
        assert_eq!(count("lag(CASE WHEN value = 30007 THEN value END) IGNORE NULLS"), 30005);
        assert_eq!(count("lead(value, 2)"), 30004);
    }
}

#[test]
fn past_the_memory_limit_a_sort_spills_and_a_join_is_refused() {
    let lake = Lake::of("@csv/render-hostname-lab.csv");
    let rows =
        "(SELECT value * 7919 % 3000017 AS key, repeat('x', 100) || value AS text FROM generate_series(1, 3000016))";
    let sorted = format!(
        "SELECT count(text), max(abs(key - place)) FROM (SELECT *, CAST(row_number() OVER (ORDER BY key) AS BIGINT) AS place FROM {rows})"
    );
    assert_eq!(lake.sql_on("-r result --memory 400M", &sorted), "3000016, 0");
    lake.write("join.sql", format!("SELECT count(*) FROM {rows} a JOIN {rows} b USING (text)"));
    lake.refuses("sql -r result --memory 100M -f join.sql", 1, "more memory than --memory allows");
}

#[test]
fn an_overlap_join_holds_only_its_smaller_side_whichever_the_planner_takes_for_that() {
    let lake = Lake::of("@csv/render-hostname-lab.csv");
    let (many, few) = ("(SELECT value AS ts FROM generate_series(1, 9000000))", "(SELECT unnest([10, 500]) AS ts)");
    for sides in [format!("{many} a JOIN {few} b"), format!("{few} b JOIN {many} a")] {
        let query = format!("SELECT count(*) FROM {sides} ON b.ts <= a.ts AND a.ts < b.ts + 7");
        assert_eq!(lake.sql_on("-r result --memory 100M", &query), "14");
    }
}

#[test]
fn a_large_table_streams_through_a_chain_of_joins_with_small_ones() {
    let rows: String = (0..20_000).map(|row| format!("task,{row},{},1,1\n", row + 1)).collect();
    let lake = Lake::with(format!("name,start_tsc.CLOCK_MONOTONIC_RAW,end_tsc,pid,tid\n{rows}"));
    let few = "(VALUES (0, 1), (0, 2))";
    let query = format!(
        "EXPLAIN SELECT sum(t.dur + a.n + b.n) FROM {few} a(timeline, n) JOIN tasks t ON t.timeline = a.timeline
        JOIN {few} b(timeline, n) ON b.timeline = t.timeline"
    );
    // A join holds the side that the plan has first.
    let plan = lake.query(&query, "text").stdout;
    assert!(plan.lines().rfind(|line| line.contains("DataSourceExec")).unwrap().contains("file_groups"), "{plan}");
}
