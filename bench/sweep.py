"""Puts each input through the import, every report and every export, and compares tracelake with itself."""

import re
import statistics
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

import enlarge
import inputs
import shapes
from answers import TRACELAKE, expect
from cases import RESULT, imported
from measure import SCRATCH, Command, Measured, Work, megabytes, once, output_of, remove, side_by_side

CAPTURES = inputs.SHARED / "captures"
PAGE = SCRATCH / "page.html"
HTML: dict[str, Command] = {"page": ["report", "summary", "--format", "html", "-o", PAGE]}

LARGE: dict[str, Callable[[], Path]] = {
    "perf.data": inputs.perf_stacks,
    "perf-script.txt": inputs.perf_script,
    "ftrace.txt": inputs.ftrace_text,
    "trace.dat": inputs.trace_dat,
    "perfetto.pb": inputs.perfetto_trace,
    "pytorch.json": inputs.pytorch_json,
    "nsight.sqlite": inputs.nsight_export,
    "intervals.csv": inputs.interval_csv,
    "counters.csv": inputs.counter_csv,
    "socwatch.csv": inputs.timed_report,
    "ftrace.txt.gz": lambda: inputs.compressed(inputs.ftrace_text(), "gzip"),
    "pytorch.json.zst": lambda: inputs.compressed(inputs.pytorch_json(), "zstd"),
    "256-cpus": lambda: shapes.scheduler(256, 600),
    "10000-threads": lambda: shapes.scheduler(8, 10_000),
    "500-deep": shapes.deep_stacks,
    "1m-functions": shapes.many_functions,
    "1m-task-names": shapes.many_tasks,
    "one-spans-all": shapes.spanning,
}

# One real file for each reader.
SMALL = [
    "lab/hotspots/fp.perf.data.zst",
    "lab/io-bound/trace.txt.zst",
    "lab/io-bound/trace.dat.zst",
    "public/perf-script",
    "public/perfetto/android13-power-rails.perfetto-trace.zst",
    "public/nsight/nsys-2026-2gpu-nccl.sqlite.zst",
    "cuda/phases",
    "gpu/gputop/classes.json",
    "gpu/mfx/vpl-perf-transcode-gpubound",
    "gpu/mfx/mfx-tracer-transcode.log.zst",
    "gpu/itt/msdk-decode-gpubound.refcol.json",
    "power/socwatch/linux-2023.4_trace.csv.zst",
    "power/turbostat/alderlake-interval.txt",
    "power/perf-stat/energy-pkg.csv",
    "power/nvidia-smi/power.csv",
    "csv",
]

TENFOLD: dict[str, Callable[[Path, Path, int], None]] = {
    "perf.data": enlarge.perf_data,
    "ftrace.txt": enlarge.ftrace_text,
    "trace.dat": enlarge.trace_dat,
    "perfetto.pb": lambda _, out, times: enlarge.perfetto(inputs.android_trace(), out, times * inputs.ANDROID_COPIES),
    "pytorch.json": enlarge.pytorch_json,
    "nsight.sqlite": lambda _, out, times: enlarge.nsight(inputs.nccl_export(), out, times * inputs.NSIGHT_COPIES),
    "intervals.csv": enlarge.interval_csv,
    "counters.csv": enlarge.counter_csv,
    "socwatch.csv": enlarge.timed_report,
}


def reports() -> dict[str, Command]:
    listed = output_of([TRACELAKE, "report", "--help"]).partition("\nReports:\n")[2]
    names = set(re.findall(r"^  ([a-z-]+)  +[A-Z]", listed, re.MULTILINE)) - {"callers", "source", "outliers"}
    return {name: ["report", name] for name in sorted(names)}


def each(commands: dict[str, Command]) -> dict[str, Measured]:
    """Those that have something to show. None may be refused under 2 GB."""
    measured = {}
    for name, command in commands.items():
        try:
            measured[name] = once(Work([[TRACELAKE, *command, "-r", RESULT, "--memory", "2G"]]))
        except subprocess.CalledProcessError as failure:
            expect(f"the exit status of {name}", failure.returncode, 1)
            expect(f"whether {name} lacked memory", "--memory" in failure.stderr, False)
    return measured


def exports() -> dict[str, Command]:
    """A Perfetto trace has one clock, so it takes one timeline."""
    options = {"perfetto": ["--filter", "timeline=0"], "pprof": [], "folded": [], "flamegraph": []}
    return {name: ["export", name, "-o", "/dev/null", *own] for name, own in options.items()}


def slowest(measured: dict[str, Measured]) -> str:
    name = max(measured, key=lambda name: measured[name].seconds)
    return f"{name} {measured[name].seconds:.2f}"


def largest(measured: dict[str, Measured]) -> str:
    name = max(measured, key=lambda name: measured[name].peak_mb)
    return f"{name} {measured[name].peak_mb:.0f}"


def summary_and_others(measured: dict[str, Measured]) -> list[str]:
    others = {name: figures for name, figures in measured.items() if name != "summary"}
    return [slowest(others), f"{measured['summary'].seconds:.2f}", largest(measured)]


SWEEP_TITLES = [
    "Input",
    "MB",
    "Import s",
    "Peak MB",
    "Two cores",
    "Size",
    "Slowest report s",
    "Summary s",
    "Largest MB",
]
SWEEP_TITLES += ["Page MB", "Page s", "Drawn s", "Slowest export s"]


def sweep(source: Callable[[], Path], rounds: int) -> list[str]:
    path, alone = source(), SCRATCH / "alone"
    pinned = ["taskset", "-c", "0", TRACELAKE]
    both, one = side_by_side(imported(path), Work([[*pinned, "import", "-q", path, "-r", alone]], alone), rounds)
    packed = int(output_of(["bash", "-c", 'find "$0" -type f -exec zstd -dcf {} + | zstd -3 | wc -c', path]))
    measured = each(reports())
    for name in measured:
        report: Command = ["report", name, "--format", "json", "-r"]
        is_same = output_of([*pinned, *report, alone]) == output_of([TRACELAKE, *report, RESULT])
        expect(f"whether {name} is the same on one core", is_same, True)
    page = each(HTML)["page"]
    drawn = statistics.median(map(float, output_of(["node", inputs.ROOT / "bench/paint.mjs", PAGE]).split()))
    exported = each(exports())
    return [
        f"{megabytes(path):.3g}" if megabytes(path) < 1 else f"{megabytes(path):.0f}",
        f"{both.seconds:.2f}",
        f"{both.peak_mb:.0f}",
        f"{one.seconds / both.seconds:.2f}",
        f"{megabytes(RESULT) * 1e6 / packed:.2f}",
        *summary_and_others(measured),
        f"{megabytes(PAGE):.1f}",
        f"{page.seconds:.2f}",
        f"{drawn / 1000:.2f}",
        slowest(exported) if exported else "",
    ]


SCALE_TITLES = ["Input", "MB", "Import s", "Over the usual", "Peak MB", "Slowest report s", "Summary s", "Largest MB"]
SCALE_TITLES += ["Slowest file s", "Largest file's MB"]


def scale(name: str, _rounds: int) -> list[str]:
    usual, large = LARGE[name](), SCRATCH / "tenfold"
    TENFOLD[name](usual, large, 10)
    output_of(["sync"])
    before, after = side_by_side(Work([[TRACELAKE, "import", "-q", usual, "-r", RESULT]], RESULT), imported(large), 1)
    cells = [f"{megabytes(large):.0f}", f"{after.seconds:.1f}", f"{after.seconds / before.seconds:.1f}"]
    remove(large)
    files = each(HTML | exports())
    return [*cells, f"{after.peak_mb:.0f}", *summary_and_others(each(reports())), slowest(files), largest(files)]


SWEEPS = {name: partial(sweep, source) for name, source in LARGE.items()}
SMALL_SWEEPS = {name: partial(sweep, partial(CAPTURES.joinpath, name)) for name in SMALL}
SCALES = {f"10x-{name}": partial(scale, name) for name in TENFOLD}
