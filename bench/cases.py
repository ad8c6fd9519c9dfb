"""What is measured, against what, and the ratio aimed at."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import answers
import duckdb
import inputs
from answers import TRACELAKE, expect, values
from measure import SCRATCH, Command, Measured, Work, once, output_of

RESULT = SCRATCH / "result"
PERF_REPORT = ["perf", "report", "--stdio", "-g", "none", "--no-inline", "-s", "dso,sym", "-i"]


@dataclass
class Case:
    peer: str
    # The peer's time over tracelake's.
    target: float | None
    ours: Work
    theirs: Work
    check: Callable[[Measured, Measured], str]


def imported(source: Path, *report: str) -> Work:
    """From the raw file to the printed report."""
    commands: list[Command] = [[TRACELAKE, "import", "-q", source, "-r", RESULT]]
    return Work(commands + [[TRACELAKE, "report", *report, "-r", RESULT]] * bool(report), RESULT)


def again(source: Path, *command: str) -> Work:
    once(imported(source))
    return Work([[TRACELAKE, *command, "-r", RESULT]])


def python(script: str, *args: Path | str, product: Path | None = None) -> Work:
    return Work([[sys.executable, "-c", f"import sys\n{script}", *args]], product)


def perf_flat() -> Case:
    source = inputs.perf_stacks()
    theirs = Work([[*PERF_REPORT, source, "--no-children"]])
    return Case(
        "perf report", 2, imported(source, "hotspots"), theirs, lambda *_: answers.function_counts(source, RESULT)
    )


def perf_again() -> Case:
    source = inputs.perf_stacks()

    def check(_: Measured, theirs: Measured) -> str:
        return answers.total_period(theirs.stdout, RESULT)

    return Case("perf report", 20, again(source, "report", "hotspots"), perf_flat().theirs, check)


def with_callees(source: Path, target: float, check: Callable[[Measured, Measured], str]) -> Case:
    theirs = Work([[*PERF_REPORT, source, "--children"]])
    return Case("perf report --children", target, imported(source, "hotspots", "--total"), theirs, check)


def perf_callees() -> Case:
    return with_callees(inputs.perf_stacks(), 8, lambda _, theirs: answers.leading_totals(theirs.stdout, RESULT))


def perf_dwarf() -> Case:
    source = inputs.perf_dwarf()
    return with_callees(source, 2, lambda *_: answers.unwound_stacks(source, RESULT))


def perf_script() -> Case:
    source = inputs.perf_script()

    def check(_: Measured, theirs: Measured) -> str:
        # It drops the frames whose name begins with a bracket, and samples that have no other.
        named = """SELECT DISTINCT stack FROM (SELECT stack, unnest(locations) AS location FROM stacks) frames
            JOIN locations USING (location) WHERE function NOT LIKE '(%' AND address <> 0"""
        folded = sum(int(line.rpartition(" ")[2]) for line in theirs.stdout.splitlines())
        [total] = values(RESULT, "SELECT sum(period) FROM samples")
        [kept] = values(RESULT, f"SELECT sum(period) FROM samples WHERE stack IN ({named})")
        expect("its total is between those of our samples with and without such frames", kept <= folded <= total, True)
        headings = output_of(["grep", "-c", " cpu-clock: *$", source])
        return expect("the number of samples", values(RESULT, "SELECT count(*) FROM samples"), [int(headings)])

    theirs = Work([[inputs.WORK / "bin/inferno-collapse-perf", source]])
    return Case("inferno-collapse-perf", 1, imported(source, "hotspots"), theirs, check)


def ftrace_text() -> Case:
    source, packed = inputs.ftrace_text(), SCRATCH / "trace.zst"
    theirs = Work([["zstd", "-q", "-3", "-T1", source, "-o", packed]], packed)
    return Case("zstd -3 -T1", 1 / 3, imported(source, "disk-io"), theirs, lambda *_: answers.block_requests(RESULT))


def trace_dat() -> Case:
    source = inputs.trace_dat()

    def check(*_: Measured) -> str:
        count = output_of(["bash", "-c", r"""trace-cmd report -i "$0" | grep -c '\[[0-9]*\]'""", source])
        return expect("the number of events", values(RESULT, "SELECT count(*) FROM events"), [int(count)])

    theirs = Work([["trace-cmd", "report", "-i", source]], keeps_stdout=False)
    return Case("trace-cmd report", 5, imported(source), theirs, check)


def kernel_report(report: str) -> Case:
    source, other = inputs.trace_dat(), SCRATCH / "other"
    theirs = Work([[TRACELAKE, "import", "-q", source, "-r", other]], other)
    return Case("its own import", 1, again(source, "report", report), theirs, lambda *_: "")


def pytorch() -> Case:
    source = inputs.pytorch_json()
    script = """from hta.trace_analysis import TraceAnalysis
print(TraceAnalysis(trace_dir=sys.argv[1]).get_temporal_breakdown(visualize=False)["idle_time(us)"][0])"""

    def check(*_: Measured) -> str:
        # By default it rounds each event to whole microseconds, which makes its answer 6 % too high.
        exact = output_of(["env", "HTA_DISABLE_NS_ROUNDING=1", *python(script, source.parent).commands[0]])
        [idle_ns] = values(RESULT, "SELECT elapsed_ns - gpu_busy_ns FROM gpu_verdict")
        expect("GPU idle in microseconds", idle_ns // 1000, int(float(exact.split()[-1])))
        return expect("GPU idle time, 1,073,020,342 ns", idle_ns, 1_073_020_342)

    return Case(
        "HolisticTraceAnalysis", 20, imported(source, "cpugpu-concurrency"), python(script, source.parent), check
    )


def gpu_hotspots() -> Case:
    source = inputs.pytorch_json()
    query = (
        "SELECT sum(dur) AS ns, count(*) FROM slice WHERE category = 'kernel' GROUP BY name ORDER BY ns DESC LIMIT 10"
    )

    def check(_: Measured, theirs: Measured) -> str:
        their_counts = [int(line.split()[1]) for line in theirs.stdout.splitlines()[1:]]
        ours = "SELECT array_agg(count ORDER BY total_ns DESC)[1:10] FROM gpu_hotspots WHERE kind = 'kernel'"
        return expect("the runs of the ten leading kernels", values(RESULT, ours), [their_counts])

    theirs = Work([[*inputs.perfetto(), source, query]])
    return Case("Perfetto, wasm build", 6, imported(source, "gpu-hotspots"), theirs, check)


def perfetto() -> Case:
    source = inputs.perfetto_trace()

    def check(_: Measured, theirs: Measured) -> str:
        ours = values(RESULT, "SELECT count(*) FROM ftrace.cpu_idle")
        return expect("the number of idle events", ours, [int(theirs.stdout.split()[-1])])

    theirs = Work([[*inputs.perfetto(), source, "SELECT count(*) FROM ftrace_event WHERE name = 'cpu_idle'"]])
    return Case("Perfetto, wasm build", 6, imported(source), theirs, check)


def small_capture(source: Path, symfs: Path | None = None) -> Case:
    ours = imported(source, "hotspots")
    ours.commands = [[*ours.commands[0], *([f"--search-dir={symfs}"] if symfs else [])], ours.commands[1]]

    def check(_: Measured, theirs: Measured) -> str:
        return answers.total_period(theirs.stdout, RESULT)

    theirs = Work([[*PERF_REPORT, source, "--no-children", *([f"--symfs={symfs}"] if symfs else [])]])
    return Case("perf report", 1, ours, theirs, check)


def beside_polars(source: Path, dates: bool, ours: str, theirs: str) -> Case:
    """The two queries must give the same rows. `theirs` lacks its FROM."""
    parquet = SCRATCH / "polars.parquet"
    script = f"""import polars
polars.scan_csv(sys.argv[1], try_parse_dates={dates}).sink_parquet(sys.argv[2], compression='zstd')"""

    def check(*_: Measured) -> str:
        peer = f"{theirs} FROM '{parquet}'"
        differing = f"SELECT count(*) FROM (({ours} EXCEPT ALL {peer}) UNION ALL ({peer} EXCEPT ALL {ours}))"
        expect("rows that differ", duckdb.execute(differing).fetchall(), [(0,)])
        return "every row, as DuckDB reads both files"

    return Case("Python Polars", 1, imported(source), python(script, source, parquet, product=parquet), check)


def interval_csv() -> Case:
    start = '"start_tsc.CLOCK_MONOTONIC_RAW"'
    ours = f"SELECT name, ts, dur, pid, tid FROM '{RESULT}/tasks/*.parquet'"
    return beside_polars(inputs.interval_csv(), False, ours, f"SELECT name, {start}, end_tsc - {start}, pid, tid")


def counter_csv() -> Case:
    ours = f"SELECT ts, value FROM '{RESULT}/counters/*.parquet'"
    theirs = 'SELECT epoch_ns("tsc.UTC"), unnest(["packets.COUNT", "temp.INST"])'
    return beside_polars(inputs.counter_csv(), True, ours, theirs)


def timed_report() -> Case:
    source = inputs.timed_report()
    program = '/^Sample/ { energy = /mJ/ } energy && /^ *[0-9]/ { sum += $4 } END { printf "%.0f", sum / 1000 }'

    def check(_: Measured, theirs: Measured) -> str:
        joules = values(RESULT, "SELECT CAST(round(sum(joules)) AS BIGINT) FROM energy")
        return expect("the joules", joules, [int(theirs.stdout)])

    # Only its memory has a target.
    return Case(
        "awk, summing one column", None, imported(source, "summary"), Work([["awk", "-F,", program, source]]), check
    )


def overlap_join() -> Case:
    query = """SELECT count(*) AS pairs, sum(least(a.ts + a.dur, b.ts + b.dur) - greatest(a.ts, b.ts)) AS shared_ns
        FROM (SELECT * FROM tasks WHERE tid = 1) a JOIN (SELECT * FROM tasks WHERE tid = 2) b
        ON a.ts < b.ts + b.dur AND b.ts < a.ts + a.dur"""
    script = """import duckdb
duckdb.sql(f"CREATE VIEW tasks AS FROM '{sys.argv[1]}/tasks/*.parquet'")
print(*duckdb.sql(sys.argv[2]).fetchall()[0], sep=",")"""
    return Case(
        "DuckDB",
        2,
        again(inputs.join_csv(), "sql", "--format", "csv", query),
        python(script, RESULT, query),
        lambda ours, theirs: expect("pairs and shared time", ours.stdout.split()[-1], theirs.stdout.split()[-1]),
    )


CASES: dict[str, Callable[[], Case]] = {
    "perf-flat": perf_flat,
    "perf-again": perf_again,
    "perf-callees": perf_callees,
    "perf-dwarf": perf_dwarf,
    "perf-script": perf_script,
    "ftrace-text": ftrace_text,
    "trace-dat": trace_dat,
    "disk-io": lambda: kernel_report("disk-io"),
    "system-overview": lambda: kernel_report("system-overview"),
    "latency": lambda: kernel_report("latency"),
    "pytorch": pytorch,
    "gpu-hotspots": gpu_hotspots,
    "perfetto": perfetto,
    "small-local": lambda: small_capture(inputs.small_recordings()[0]),
    "small-copied": lambda: small_capture(inputs.fixture("hotspots/fp.perf.data"), inputs.SYMFS),
    "interval-csv": interval_csv,
    "counter-csv": counter_csv,
    "timed-report": timed_report,
    "overlap-join": overlap_join,
}
