"""Checks tracelake against DuckDB and Polars: they read its tables, work out its main views, and run the cookbook."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import duckdb
import polars

ROOT = Path(__file__).resolve().parent.parent
INPUTS = ["cuda/phases", "lab/io-bound", "lab/power", "lab/callers", "lab/hotspots/fp.perf.data.zst"]
# The union of a table's intervals, for each value of a key.
BUSY = """CREATE MACRO busy(name, key) AS TABLE
    SELECT k, sum(greatest(ts + dur - greatest(ts, coalesce(reach, ts)), 0)) AS busy_ns FROM (
        SELECT ts, dur, key AS k, max(ts + dur) OVER (
            PARTITION BY key ORDER BY ts, dur ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS reach
        FROM query_table(name)) GROUP BY k"""
# A capture, some columns of a view, and the same in DuckDB's SQL, written without the view's own.
VIEWS = [
    (
        "lab/hotspots/fp.perf.data.zst",
        "function, module, samples, cpu_time_ns FROM hotspots",
        "function, module, count(*), sum(dur) FROM samples GROUP BY ALL",
    ),
    (
        "lab/hotspots/dwarf.perf.data.zst",
        "function, module, samples, total_ns FROM hotspots_total",
        """function, module, count(*), sum(dur) FROM (
            SELECT DISTINCT s.ts, s.tid, s.dur, l.function, l.module
            FROM samples s JOIN (SELECT stack, unnest(locations) AS location FROM stacks) f USING (stack)
            JOIN locations l ON l.location = f.location) GROUP BY ALL""",
    ),
    (
        "lab/fio/trace.dat",
        "device, requests, busy_ns, p50_ns, p99_ns FROM io_devices",
        """device, count(*), busy_ns, quantile_disc(dur, 0.5), quantile_disc(dur, 0.99)
            FROM io_requests JOIN busy('io_requests', device) ON k = device GROUP BY ALL""",
    ),
    (
        "lab/io-bound/trace.dat.zst",
        "kind, name, count, total_ns, max_ns FROM irq_totals",
        "kind, name, count(*), sum(dur), max(dur) FROM interrupts GROUP BY kind, irq, name",
    ),
    (
        "lab/power/trace.dat.zst",
        "scope, state, total_ns FROM idle_residency",
        "scope, state, sum(dur) FROM power_states WHERE kind = 'idle' GROUP BY ALL",
    ),
    (
        "cuda/four-streams",
        "kind, name, count, total_ns, p99_ns FROM gpu_hotspots",
        "kind, name, count(*), sum(dur), quantile_disc(dur, 0.99) FROM gpu_tasks GROUP BY ALL",
    ),
    ("cuda/four-streams", "device, gpu_busy_ns FROM gpu_verdict", "* FROM busy('gpu_tasks', device)"),
    (
        "cuda/transfer-bound",
        "name, count, total_ns, max_ns FROM task_totals",
        "name, count(*), sum(dur), max(dur) FROM tasks GROUP BY ALL",
    ),
    (
        "counters/nic-hostname-lab.csv",
        "name, total FROM counter_totals WHERE total IS NOT NULL",
        """name, sum(greatest(step, 0)) FROM (
            SELECT name, value - lag(value) OVER (PARTITION BY name, pid, tid ORDER BY ts) AS step
            FROM counters WHERE kind = 'cumulative') GROUP BY name""",
    ),
]

Check = tuple[str, bool]


def tracelake(*arguments: str | Path) -> str:
    return subprocess.check_output(["tracelake", *arguments], text=True, stderr=subprocess.DEVNULL)


def add(capture: str, result: Path) -> None:
    tracelake("import", "-q", ROOT / "fixtures" / capture, "--search-dir", ROOT / "fixtures/lab/symfs", "-r", result)


def agrees(result: Path, query: str, rows: Iterable[Sequence[object]]) -> bool:
    ours = [row.values() for row in json.loads(tracelake("sql", "-r", result, "--format", "json", query))]
    return sorted(repr(list(row)) for row in ours) == sorted(repr(list(row)) for row in rows)


def tables_of(result: Path) -> dict[str, str]:
    return {folder.name: f"{folder}/*.parquet" for folder in sorted(result.iterdir()) if folder.is_dir()}


def tables(result: Path) -> Iterator[Check]:
    # One at a time, so that some files have been rewritten on another clock.
    for capture in INPUTS:
        add(capture, result)
    for table, files in tables_of(result).items():
        readings = {"DuckDB": duckdb.execute(f"FROM '{files}'").fetchall(), "Polars": polars.read_parquet(files).rows()}
        for engine, rows in readings.items():
            yield f"{engine} reads {table}", agrees(result, f"SELECT * FROM {table}", rows)


def views(scratch: Path) -> Iterator[Check]:
    for number, (capture, ours, theirs) in enumerate(VIEWS):
        result, engine = scratch / f"view{number}", duckdb.connect()
        add(capture, result)
        for table, files in tables_of(result).items():
            engine.execute(f"CREATE VIEW \"{table}\" AS FROM '{files}'")
        rows = engine.execute(f"{BUSY}; SELECT {theirs}").fetchall()
        yield f"DuckDB works out {ours}", bool(rows) and agrees(result, f"SELECT {ours}", rows)


def cookbook(scratch: Path) -> Iterator[Check]:
    (scratch / "fixtures").symlink_to(ROOT / "fixtures")
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "docs/cookbook.md").read_text(), re.DOTALL):
        runner = ["sh", "-ec"] if language == "sh" else [sys.executable, "-c"]
        yield f"the cookbook's {language}", subprocess.run([*runner, code], cwd=scratch, check=False).returncode == 0


def main(scratch: Path) -> int:
    checks = [*tables(scratch / "result"), *views(scratch), *cookbook(scratch)]
    failed = [name for name, has_passed in checks if not has_passed]
    print(*(f"FAIL {name}" for name in failed), f"engines: {len(checks) - len(failed)} passed", sep="\n")
    return 1 if failed else 0


if __name__ == "__main__":
    os.environ["PATH"] = f"{Path(sys.argv[1]).resolve().parent}:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
