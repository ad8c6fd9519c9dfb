"""Times tracelake, and prints Markdown tables. Fails only if an answer differs."""

import argparse
import sys
from collections.abc import Callable, Mapping
from functools import partial

import cases
import lakes
import live
import sweep
from answers import Disagreement
from measure import SCRATCH, Measured, remove, side_by_side

PEER_TITLES = [
    "Case",
    "s",
    "Peak MB",
    "Output MB",
    "Peer",
    "s",
    "Peak MB",
    "Output MB",
    "Ratio",
    "Target",
    "Same answer",
]


def figures(measured: Measured) -> list[str]:
    size = "" if measured.product_mb is None else f"{measured.product_mb:.1f}"
    return [f"{measured.seconds:.3f}", f"{measured.peak_mb:.0f}", size]


def beside_peer(make: Callable[[], cases.Case], rounds: int) -> list[str]:
    case = make()
    ours, theirs = side_by_side(case.ours, case.theirs, rounds)
    ratio = theirs.seconds / ours.seconds
    target = "" if case.target is None else f"{case.target:.3g}" + " (missed)" * (ratio < case.target)
    return [*figures(ours), case.peer, *figures(theirs), f"{ratio:.2f}", target, case.check(ours, theirs)]


# Each has its titles, and its rows by name. A row is given the number of rounds.
TABLES: dict[str, tuple[list[str], Mapping[str, Callable[[int], list[str]]]]] = {
    "peers": (PEER_TITLES, {name: partial(beside_peer, make) for name, make in (cases.CASES | lakes.CASES).items()}),
    "live": (live.TITLES, live.ROWS),
    "large": (sweep.SWEEP_TITLES, sweep.SWEEPS),
    "small": (sweep.SWEEP_TITLES, sweep.SMALL_SWEEPS),
    "scale": (sweep.SCALE_TITLES, sweep.SCALES),
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    names = [name for table, (_, rows) in TABLES.items() for name in [table, *rows]]
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"tables or rows: {', '.join(names)}")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    if unknown := set(args.names) - set(names):
        parser.error(f"no such table or row: {', '.join(sorted(unknown))}")

    differing = 0
    for table, (titles, rows) in TABLES.items():
        chosen = [name for name in rows if not args.names or table in args.names or name in args.names]
        if chosen:
            print(f"\n| {' | '.join(titles)} |\n{'|---' * len(titles)}|")
        for name in chosen:
            remove(SCRATCH)
            SCRATCH.mkdir(parents=True)
            try:
                cells = rows[name](args.rounds)
            except Disagreement as disagreement:
                cells = [f"**differs:** {disagreement}"]
                differing += 1
            print(f"| {' | '.join([name, *cells])} |", flush=True)
    remove(SCRATCH)
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
