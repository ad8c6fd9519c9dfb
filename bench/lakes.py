"""The cases on a thousand runs."""

from pathlib import Path

import inputs
from answers import TRACELAKE, expect, values
from cases import PERF_REPORT, Case, python
from measure import SCRATCH, Measured, Work, once

LAKE = SCRATCH / "lake"
SYMFS = inputs.ROOT / "fixtures/lab/symfs"
CAPTURES = ["hotspots/fp.perf.data", "io-bound/trace.dat", "hotspots/dwarf.perf.data", "power/trace.dat"]
CAPTURES += ["callers/perf.data"]


def runs() -> Path:
    def make(out: Path) -> None:
        for number in range(1000):
            capture, run = CAPTURES[number % len(CAPTURES)], out / f"kind={number % len(CAPTURES)}" / str(number)
            run.mkdir(parents=True, exist_ok=True)
            name = "perf.data" if capture.endswith("perf.data") else "trace.dat"
            inputs.shell('zstd -dc "$1" >"$2"', inputs.ROOT / f"fixtures/lab/{capture}.zst", run / name)

    return inputs.kept("runs", make)


def batch(lake: Path, afresh: bool = True) -> Work:
    return Work([[TRACELAKE, "batch", "-q", runs(), "-r", lake, "--search-dir", SYMFS]], lake if afresh else None)


def first_batch() -> Case:
    perf = " ".join(PERF_REPORT)
    one = f'case $0 in *.dat) trace-cmd report -i "$0" ;; *) {perf} "$0" --no-children --symfs {SYMFS} ;; esac'
    loop = Work([["bash", "-c", 'find "$0" -type f | xargs -P "$(nproc)" -n 1 sh -c "$1"', runs(), one]], None, False)

    def check(*_: Measured) -> str:
        return expect("the number of runs", values(LAKE, "SELECT count(*) FROM runs"), [1000])

    return Case("perf report and trace-cmd report, on each core", 10, batch(LAKE), loop, check)


def second_batch() -> Case:
    once(batch(LAKE))
    return Case("the first batch", 20, batch(LAKE, afresh=False), batch(SCRATCH / "other"), lambda *_: "")


def top_functions() -> Case:
    once(batch(LAKE))
    query = "SELECT function, sum(period) AS period FROM samples GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10"
    script = """import duckdb
duckdb.sql(f"CREATE VIEW samples AS FROM read_parquet('{sys.argv[1]}/**/samples/*.parquet', hive_partitioning=1)")
print(*(period for _, period in duckdb.sql(sys.argv[2]).fetchall()))"""

    def check(ours: Measured, theirs: Measured) -> str:
        periods = [line.rpartition(",")[2] for line in ours.stdout.splitlines()[1:]]
        return expect("the periods of the ten leading functions", periods, theirs.stdout.split())

    ours = Work([[TRACELAKE, "sql", "-r", LAKE, "--format", "csv", query]])
    return Case("DuckDB", 1, ours, python(script, LAKE, query), check)


CASES = {"batch": first_batch, "batch-again": second_batch, "runs-top": top_functions}
