//! Nsight Systems exports that are built here, with the tables and columns of real ones.

use std::fs;

use crate::support::{Lake, assert_says, outcome};

const SECRET: &str = "API_KEY=hunter2hunter2";

/// Processes 10 and 20 each launch one kernel with the correlation id 1.
pub fn export() -> Vec<u8> {
    let (file, id) = (tempfile::NamedTempFile::new().unwrap(), |pid: i64, tid: i64| 1 << 48 | pid << 24 | tid);
    let (a, b, of_a, of_b) = (id(10, 11), id(20, 21), id(10, 0), id(20, 0));
    let script = format!(
        "CREATE TABLE StringIds(id INTEGER PRIMARY KEY, value);
        INSERT INTO StringIds VALUES (1, 'cudaLaunchKernel_v7000'), (2, 'gemm<float>'), (3, 'ncclDevKernel_AllReduce'), (4, 'train'),
            (5, '{SECRET}'), (6, 'decode'), (7, 'main'), (8, '/opt/app'), (9, 'cudaStreamSynchronize_v3020'), (10, 'worker'), (11, '[Max depth]');
        CREATE TABLE TARGET_INFO_SYSTEM_ENV(name, value);
        INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('Hostname', 'box'), ('DeviceEnvironment', '{SECRET}');
        CREATE TABLE META_DATA_CAPTURE(name, value);
        INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:ENVIRONMENT_VARIABLE', '{SECRET}');
        CREATE TABLE TARGET_INFO_SESSION_START_TIME(utcEpochNs);
        INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES (1700000000000000000);
        CREATE TABLE PROCESSES(globalPid, name);
        INSERT INTO PROCESSES VALUES ({of_a}, '/opt/app {SECRET}');
        CREATE TABLE ThreadNames(nameId, globalTid);
        INSERT INTO ThreadNames VALUES (10, {a}), (5, 99);
        CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME(start, end, globalTid, correlationId, nameId);
        INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (100, 200, {a}, 1, 1), (300, 400, {b}, 1, 1), (500, 600, {a}, 2, 1), (700, 900, {a}, 3, 9);
        CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(start, end, deviceId, streamId, correlationId, globalPid, demangledName);
        INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (1000, 1000000, 0, 7, 1, {of_a}, 2), (2000, 9000, 1, 7, 1, {of_b}, 3);
        CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE(start, end, deviceId, streamId, correlationId, globalPid, graphId);
        INSERT INTO CUPTI_ACTIVITY_KIND_GRAPH_TRACE VALUES (9000000, 10000000, 0, 7, 2, {of_a}, 4);
        CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY(start, end, deviceId, streamId, correlationId, globalPid, bytes, copyKind);
        INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (9000, 9500, 1, 7, 8, {of_b}, 4096, 2);
        CREATE TABLE NVTX_EVENTS(start, end, eventType, globalTid, text, textId, domainId);
        INSERT INTO NVTX_EVENTS VALUES (0, 10000000, 59, {a}, NULL, 4, 0), (50, 250, 59, {a}, 'aten::mm, op_id = 7', NULL, 0),
            (60, NULL, 59, {a}, 'cut', NULL, 0), (70, NULL, 34, {a}, 'mark', NULL, 0);
        CREATE TABLE COMPOSITE_EVENTS(id INTEGER PRIMARY KEY, start, cpu, globalTid, cpuCycles);
        CREATE TABLE SAMPLING_CALLCHAINS(id, symbol, module, specialEntry, stackDepth, PRIMARY KEY (id, stackDepth));
        INSERT INTO COMPOSITE_EVENTS SELECT id, id * 1000000 + 500000, 0, {a}, id < 8 FROM StringIds WHERE id <= 8;
        INSERT INTO SAMPLING_CALLCHAINS SELECT id, 7, 8, 0, 1 FROM COMPOSITE_EVENTS UNION SELECT id, 6, 8, 0, 0 FROM COMPOSITE_EVENTS UNION SELECT 1, 11, 11, 1, 2;
        CREATE TABLE SCHED_EVENTS(start, cpu, isSchedIn, globalTid);
        INSERT INTO SCHED_EVENTS VALUES (8500000, 0, 0, {a}), (0, 0, 1, {a}), (9900000, 0, 1, {a});"
    );
    rusqlite::Connection::open(file.path()).unwrap().execute_batch(&script).unwrap();
    fs::read(file.path()).unwrap()
}

#[test]
fn work_is_tied_to_its_launch_and_samples_name_what_starves_the_gpu() {
    let lake = Lake::with(export());
    let work = "SELECT kind, name, submit_ts - 1700000000000000000, tid, bytes FROM gpu_tasks ORDER BY ts";
    assert_eq!(
        lake.sql(work),
        "kernel, gemm<float>, 100, 11, ; collective, ncclDevKernel_AllReduce, 300, 21, ; copy, Memcpy DtoH, , , 4096; kernel, CUDA graph 4, 500, 11, "
    );
    let tasks = "SELECT DISTINCT name, role FROM tasks ORDER BY name";
    assert_eq!(
        lake.sql(tasks),
        "aten::mm, operator; cudaLaunchKernel, call; cudaStreamSynchronize, wait; train, annotation"
    );
    assert_eq!(
        lake.sql("SELECT count(*), sum(dur), stack_text(source, stack) FROM samples GROUP BY 3"),
        "7, 7000000, main;decode"
    );
    assert_eq!(
        lake.sql("SELECT state, dur FROM thread_states WHERE NOT clipped ORDER BY ts"),
        "running, 8500000; sleeping, 1400000"
    );
    assert_eq!(lake.sql("SELECT name, bound, cause FROM gpu_phases WHERE device = '0'"), "train, cpu, cpu_work");
    assert_eq!(lake.sql("SELECT function FROM gpu_idle_causes WHERE device = '0'"), "decode");
    assert_eq!(
        lake.sql("SELECT host, clock, process, thread FROM sources, threads WHERE tid = 11"),
        "box, utc, app, worker"
    );
    assert_eq!(lake.sql("SELECT kind, count FROM diagnostics"), "unpaired, 1");
}

#[test]
fn long_tables_lose_no_row_and_every_kernel_finds_its_launch() {
    let lake = Lake::new();
    lake.write("long.sqlite", export());
    let script = "CREATE TEMP TABLE n AS WITH RECURSIVE n(i) AS (SELECT 10 UNION ALL SELECT i + 1 FROM n WHERE i < 70009) SELECT i FROM n;
        INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME(rowid, start, end, globalTid, correlationId, nameId)
            SELECT i * i, 1000 * i, 1000 * i + 1, (30 << 24) + 31, i, 1 FROM n;
        INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL SELECT 1000 * i + 7, 1000 * i + 9, 2, 7, i, 30 << 24, 2 FROM n ORDER BY i DESC;";
    rusqlite::Connection::open(lake.path("long.sqlite")).unwrap().execute_batch(script).unwrap();
    lake.import("long.sqlite");
    assert_eq!(lake.sql("SELECT count(*), count(DISTINCT ts) FROM tasks WHERE pid = 30"), "70000, 70000");
    assert_eq!(
        lake.sql("SELECT ts - submit_ts, tid, count(*) FROM gpu_tasks WHERE pid = 30 GROUP BY 1, 2"),
        "7, 31, 70000"
    );
}

#[test]
fn damage_that_begins_between_two_parts_of_a_table_is_told() {
    let lake = Lake::new();
    // One row fills a page.
    let script = "PRAGMA page_size = 512; CREATE TABLE StringIds(id, value);
        CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME AS WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 33000)
            SELECT i AS start, i + 1 AS end, 5 AS globalTid, printf('row%-300d', i) AS mark FROM n;";
    rusqlite::Connection::open(lake.path("whole")).unwrap().execute_batch(script).unwrap();
    let mut bytes = fs::read(lake.path("whole")).unwrap();
    let page = bytes.windows(8).rposition(|mark| mark == b"row32768").unwrap() / 512 * 512;
    bytes[page..page + 512].fill(0);
    lake.add("damaged.sqlite", bytes, "");
    assert_eq!(lake.number("SELECT count(*) FROM tasks"), 32768);
    assert_says(&lake.sql("SELECT message FROM diagnostics"), &["cannot be read"]);
}

#[test]
fn the_environment_reaches_no_table_and_no_file() {
    let lake = Lake::with(zstd::encode_all(&export()[..], 1).unwrap());
    for table in tracelake_schema::tables::ALL {
        assert!(!lake.sql(&format!("SELECT * FROM {}", table.name)).contains("hunter2"), "{}", table.name);
    }
    for file in walkdir::WalkDir::new(lake.path("result")).into_iter().flatten().filter(|entry| entry.path().is_file())
    {
        assert!(!String::from_utf8_lossy(&fs::read(file.path()).unwrap()).contains("hunter2"), "{file:?}");
    }
}

#[test]
fn a_report_is_converted_by_the_users_nsys_or_the_command_is_given() {
    let lake = Lake::new();
    lake.write("my run.nsys-rep", b"NVIDIA Tegra Profiler Report 1\n\0\0");
    lake.write("export", export());
    let import = |path: &str| outcome(lake.command("import -q -r result").arg("my run.nsys-rep").env("PATH", path));
    assert_says(
        &import("/nowhere").stderr,
        &["nsys is not on the PATH", "nsys export --type sqlite --output '", "my run.sqlite' '"],
    );
    lake.write_program(
        "bin/nsys",
        r#"[ "$1 $2 $3 $4" = "export --type sqlite --output" ] && [ -f "$6" ] && cp export "$5""#,
    );
    assert_eq!(import(&format!("{}:/usr/bin:/bin", lake.path("bin").display())).code, Some(0));
    assert_eq!(lake.sql("SELECT count(*), min(file) FROM gpu_tasks, collection"), "4, my run.nsys-rep");
}

#[test]
fn another_database_is_no_recording_and_its_views_are_not_run() {
    let lake = Lake::new();
    let endless = "CREATE VIEW StringIds AS WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n) SELECT id, id AS value FROM n";
    rusqlite::Connection::open(lake.path("other.db")).unwrap().execute_batch(endless).unwrap();
    lake.refuses("import other.db", 1, "no format that tracelake reads");
}
