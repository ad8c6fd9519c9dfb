"""Checks that tracelake and a peer gave the same answer. Each raises Disagreement, or says what agreed."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from inputs import ROOT, SHARED
from measure import output_of

TRACELAKE = json.loads(output_of(["cargo", "metadata", "--format-version=1", "--no-deps"]))["target_directory"]
TRACELAKE = str(ROOT / TRACELAKE / "release/tracelake")


class Disagreement(Exception):
    pass


def expect(what: str, ours: object, theirs: object) -> str:
    if ours != theirs:
        raise Disagreement(f"{what}: tracelake has {ours}, the peer {theirs}")
    return what


def rows(result: Path, query: str) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = json.loads(output_of([TRACELAKE, "sql", "-r", result, "--format", "json", query]))
    return found


def values(result: Path, query: str) -> list[Any]:
    return list(rows(result, query)[0].values())


def function_counts(recording: Path, result: Path) -> str:
    """Compares the name of every sample, and so the count of every symbol."""
    script = output_of(["perf", "script", "-i", recording, "-G", "--no-demangle", "-F", "time,tid,ip,sym,dso", "--ns"])
    line = re.compile(r"\s*(-?\d+)\s+(\d+)\.(\d+):\s+[0-9a-f]+ (.*) \(([^()]*)\)$")
    theirs = {}
    for match in filter(None, map(line.match, script.splitlines())):
        theirs[int(match[1]), int(match[2] + match[3])] = match[4], Path(match[5]).name
    # A symbol agrees if all its samples have one name in tracelake, and plain names must also be equal.
    names: dict[tuple[str, str], set[tuple[str, str]]] = {}
    counts: Counter[tuple[str, str]] = Counter()
    for row in rows(result, "SELECT tid, ts, function, module FROM samples"):
        symbol = theirs[row["tid"], row["ts"]]
        names.setdefault(symbol, set()).add((row["function"], row["module"]))
        counts[symbol] += 1

    def agrees(symbol: tuple[str, str]) -> bool:
        (function, module), *others = names[symbol]
        return not others and module == symbol[1] and (function == symbol[0] or symbol[0].startswith(("_Z", "_R")))

    # perf 6.1 misnames PLT stubs, leaves them and the vDSO without names, and picks at random where a JIT reused
    # an address.
    def is_comparable(symbol: tuple[str, str]) -> bool:
        ours = [function for function, _ in names[symbol]]
        is_stub = any(name.endswith("@plt") for name in [symbol[0], *ours])
        return not is_stub and not symbol[1].startswith(("perf-", "[vdso]"))

    comparable = list(filter(is_comparable, names))
    expect("symbols that differ", [(symbol, names[symbol]) for symbol in comparable if not agrees(symbol)][:5], [])
    others = sum(counts[symbol] for symbol in names if not agrees(symbol))
    return (
        f"the counts of {len(comparable):,} symbols; {others:,} of {counts.total():,} samples differ (PLT, vDSO, JIT)"
    )


def total_period(report: str, result: Path) -> str:
    total = re.search(r"Event count \(approx.\): (\d+)", report)
    return expect("the total period", values(result, "SELECT sum(period) FROM hotspots"), [total and int(total[1])])


def leading_totals(report: str, result: Path) -> str:
    """The share with callees of perf's leading functions that have a plain name, which it prints to 0.01."""
    ours = {
        (row["module"], row["function"]): row["percent"]
        for row in rows(result, "SELECT module, function, percent FROM hotspots_total")
    }
    line = re.compile(r"\s*([\d.]+)%\s+[\d.]+%\s+(\S+)\s+\[.\] ([A-Za-z]\w+)\s*$")
    theirs = [match for match in map(line.match, report.splitlines()) if match][:20]
    differing = [match[3] for match in theirs if abs(ours.get((match[2], match[3]), 0) - float(match[1])) > 0.011]
    expect("leading functions that differ", differing, [])
    return f"the share of {len(theirs)} leading functions"


def unwound_stacks(recording: Path, result: Path) -> str:
    """perf's unwinder often stops early, so each of its stacks is compared with the start of ours, by module."""
    script = output_of(["perf", "script", "-i", recording, "--no-inline", "-F", "time,tid,ip,dso", "--ns"])
    query = """SELECT tid, ts, array_agg(l.module ORDER BY depth) AS modules FROM (
        SELECT tid, ts, unnest(locations) AS location, unnest(range(CAST(cardinality(locations) AS BIGINT))) AS depth
        FROM samples JOIN stacks USING (stack)) frames JOIN locations l USING (location) GROUP BY tid, ts"""
    ours = {(row["tid"], row["ts"]): row["modules"] for row in rows(result, query)}
    agreeing = deeper = 0
    for sample in script.strip().split("\n\n"):
        heading, *frames = sample.strip().splitlines()
        tid, time = re.sub(r"[.:]", "", heading).split()
        theirs = [Path(frame.partition("(")[2][:-1]).name for frame in frames if "[unknown]" not in frame]
        stack = ours[int(tid), int(time)]
        agreeing += stack[: len(theirs)] == theirs
        deeper += len(stack) > len(theirs)
    expect(f"{agreeing} of {len(ours)} stacks agreeing is at least 99 %", agreeing >= 0.99 * len(ours), True)
    return f"{agreeing:,} of {len(ours):,} stacks begin with all of perf's frames; {deeper:,} go deeper"


def block_requests(result: Path) -> str:
    reference = json.loads((SHARED / "bench/big.txt.reference.json").read_text())
    theirs = {
        name: [device["completed"], device["busy_ns"], device["latency_ns"]["p99"]]
        for name, device in reference["devices"].items()
    }
    found = rows(result, "SELECT device, requests, busy_ns, p99_ns FROM io_devices")
    ours = {row.pop("device"): list(row.values()) for row in found}
    return expect("requests, busy time and p99 of each device (against a direct count)", ours, theirs)
