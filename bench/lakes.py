"""The cases on a thousand runs."""

import shutil
from collections.abc import Callable
from pathlib import Path

import inputs
from answers import TRACELAKE, expect, values
from cases import PERF_REPORT, Case, python
from measure import SCRATCH, Measured, Work, once

LAKE = SCRATCH / "lake"
TRACES = ["io-bound/trace.dat", "power/trace.dat"]
PROFILES = ["hotspots/fp.perf.data", "hotspots/dwarf.perf.data", "callers/perf.data"]


def runs(is_local: bool) -> Path:
    """Two fifths are kernel traces. The rest are profiles: of this machine, or copied from another with their binaries."""

    def make(out: Path) -> None:
        profiles = inputs.small_recordings() if is_local else map(inputs.fixture, PROFILES)
        captures = [*map(inputs.fixture, TRACES), *profiles]
        for number in range(1000):
            capture, run = captures[number % len(captures)], out / f"kind={number % len(captures)}" / str(number)
            run.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(capture, run / capture.name)

    return inputs.kept("runs-local" if is_local else "runs-copied", make)


def batch(lake: Path, is_local: bool = True, afresh: bool = True) -> Work:
    symbols = [] if is_local else ["--search-dir", str(inputs.SYMFS)]
    return Work([[TRACELAKE, "batch", "-q", runs(is_local), "-r", lake, *symbols]], lake if afresh else None)


def first_batch(is_local: bool) -> Case:
    perf = f'{" ".join(PERF_REPORT)} "$0" --no-children' + f" --symfs {inputs.SYMFS}" * (not is_local)
    one = f'case $0 in *.dat) trace-cmd report -i "$0" ;; *) {perf} ;; esac'
    loop = 'find "$0" -type f | xargs -P "$(nproc)" -n 1 sh -c "$1"'

    def check(*_: Measured) -> str:
        return expect("the number of runs", values(LAKE, "SELECT count(*) FROM runs"), [1000])

    theirs = Work([["bash", "-c", loop, runs(is_local), one]], keeps_stdout=False)
    return Case("perf report and trace-cmd report, on each core", 10, batch(LAKE, is_local), theirs, check)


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


CASES: dict[str, Callable[[], Case]] = {
    "batch-local": lambda: first_batch(True),
    "batch-copied": lambda: first_batch(False),
    "batch-again": second_batch,
    "runs-top": top_functions,
}
