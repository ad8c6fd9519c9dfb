"""Runs two commands in turn, and keeps the median time and the peak memory of each."""

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from inputs import WORK

Command = Sequence[str | Path]
SCRATCH = WORK / "scratch"
# No peer may go to the network for symbols.
ENVIRONMENT = {**os.environ, "DEBUGINFOD_URLS": ""}


@dataclass
class Work:
    """Commands that are timed together, and what they write."""

    commands: Sequence[Command]
    product: Path | None = None
    keeps_stdout: bool = True


@dataclass
class Measured:
    seconds: float
    peak_mb: float
    product_mb: float | None
    stdout: str


def output_of(command: Command) -> str:
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, check=True)
    return done.stdout.decode(errors="replace")


def remove(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def megabytes(path: Path) -> float:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file()) / 1e6


def once(work: Work) -> Measured:
    if work.product:
        remove(work.product)
    usage, stdout = SCRATCH / "usage", SCRATCH / "stdout"
    seconds = peak_mb = 0.0
    for command in work.commands:
        with open(stdout if work.keeps_stdout else os.devnull, "wb") as out:
            start = time.perf_counter()
            timed: Command = ["/usr/bin/time", "-f", "%M", "-o", usage, *command]
            subprocess.run(timed, env=ENVIRONMENT, stdout=out, stderr=subprocess.PIPE, errors="replace", check=True)
            seconds += time.perf_counter() - start
        peak_mb = max(peak_mb, int(usage.read_text()) * 1024 / 1e6)
    text = stdout.read_text(errors="replace") if work.keeps_stdout else ""
    return Measured(seconds, peak_mb, megabytes(work.product) if work.product else None, text)


def side_by_side(ours: Work, theirs: Work, rounds: int) -> tuple[Measured, Measured]:
    """The first round only warms the page cache."""
    runs = [(once(ours), once(theirs)) for _ in range(rounds + 1)][1:]

    def summary(side: int) -> Measured:
        last = runs[-1][side]
        seconds = statistics.median(run[side].seconds for run in runs)
        return Measured(seconds, max(run[side].peak_mb for run in runs), last.product_mb, last.stdout)

    return summary(0), summary(1)
