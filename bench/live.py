"""What needs a running workload: how much `collect` slows it, and how often `diff` is wrong about it."""

import random
import statistics
import subprocess
from pathlib import Path

import inputs
from answers import TRACELAKE
from measure import SCRATCH, Command, output_of, remove

WORKLOAD = inputs.ROOT / "fixtures/lab/symfs/srv/demo/workload"
TITLES = ["Case", "Finding"]


def slowdown(rounds: int) -> list[str]:
    """The workload times itself, so that the start and the import are left out."""
    timed: Command = ["bash", "-c", 'TIMEFORMAT=%R; { time "$0" spin 300; } 2>"$1"', WORKLOAD, SCRATCH / "elapsed"]
    perf = ["perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", "1000", "-g", "-o", str(SCRATCH / "perf.data"), "--"]
    recorders: list[Command] = [[], perf, [TRACELAKE, "collect", "hotspots", "-q", "-r", SCRATCH / "collected", "--"]]

    def seconds(recorder: Command) -> float:
        remove(SCRATCH / "collected")
        output_of([*recorder, *timed])
        return float((SCRATCH / "elapsed").read_text())

    times = [[seconds(recorder) for recorder in recorders] for _ in range(rounds * 5)]
    plain, ours = (statistics.median(100 * (row[side] / row[0] - 1) for row in times) for side in (1, 2))
    missed = " (missed)" * (ours - plain > 1)
    return [f"slower by {ours:.1f} % under `collect hotspots`, by {plain:.1f} % under `perf record`{missed}"]


def alarms(_rounds: int) -> list[str]:
    """Groups are drawn at random from recordings of the workload as it is, and with one function 10 % slower."""
    runs: dict[int, list[Path]] = {0: [], 10: []}
    for number in range(90):
        percent, result = 10 * (number % 3 == 2), SCRATCH / f"run{number}"
        output_of([TRACELAKE, "collect", "hotspots", "-q", "-r", result, "--", WORKLOAD, "spin", "80", str(percent)])
        runs[percent].append(result)
    choose, sides = random.Random(5), [SCRATCH / "before", SCRATCH / "after"]

    def alarm(groups: list[list[Path]], rule: str) -> bool:
        for side, group in zip(sides, groups, strict=True):
            remove(side)
            side.mkdir()
            for result in group:
                output_of(["cp", "-al", result, side / f"run={result.name}"])
        command: Command = [TRACELAKE, "diff", "-r", sides[0], "-r", sides[1], "--fail-on", rule]
        return {0: False, 3: True}[subprocess.run(command, capture_output=True, check=False).returncode]

    def rates(size: int, draws: int = 200) -> str:
        same = [choose.sample(runs[0], 2 * size) for _ in range(draws)]
        false = sum(alarm([both[:size], both[size:]], "any") for both in same)
        found = sum(alarm([both[:size], choose.sample(runs[10], size)], "function:parse") for both in same)
        return f"{size} a side: {100 * false / draws:.1f} % false alarms, {100 * found / draws:.1f} % found"

    return ["; ".join(map(rates, [1, 3, 5]))]


ROWS = {"collect-slowdown": slowdown, "diff-alarms": alarms}
