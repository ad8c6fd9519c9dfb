"""Checks that DuckDB and Polars read every table of a result as it is, and find the rows that tracelake does."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import polars

INPUTS = ["cuda/phases", "lab/io-bound", "lab/power", "lab/callers", "lab/hotspots/fp.perf.data.zst"]


def main(tracelake: str, result: Path) -> int:
    def run(*arguments: str) -> str:
        return subprocess.run([tracelake, *arguments, "-r", result], capture_output=True, text=True, check=True).stdout

    # One at a time, so that some files have been rewritten on another clock.
    for name in INPUTS:
        run("import", "-q", f"fixtures/{name}", "--search-dir", "fixtures/lab/symfs")
    tables = sorted(folder.name for folder in result.iterdir() if folder.is_dir())
    failed = 0
    for table in tables:
        files = f"{result}/{table}/*.parquet"
        ours = json.loads(run("sql", "--format", "json", f"SELECT * FROM {table}"))
        expected = sorted(repr(list(row.values())) for row in ours)
        readings = {"DuckDB": duckdb.execute(f"FROM '{files}'").fetchall(), "Polars": polars.read_parquet(files).rows()}
        for engine, rows in readings.items():
            if sorted(repr(list(row)) for row in rows) != expected:
                print(f"FAIL {engine} reads other rows from {table}")
                failed += 1
    print(f"engines: {2 * len(tables) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(sys.argv[1], Path(scratch, "result")))
