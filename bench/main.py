"""Times tracelake beside its peers, and prints a Markdown table. Fails only if an answer differs."""

import argparse
import sys

from answers import Disagreement
from cases import CASES
from measure import SCRATCH, Measured, remove, side_by_side


def figures(measured: Measured) -> str:
    size = "" if measured.product_mb is None else f"{measured.product_mb:.1f}"
    return f"{measured.seconds:.3f} | {measured.peak_mb:.0f} | {size}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    if unknown := set(args.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")

    SCRATCH.mkdir(parents=True, exist_ok=True)
    print("| Case | s | Peak MB | Output MB | Peer | s | Peak MB | Output MB | Ratio | Target | Same answer |")
    print("|---|--:|--:|--:|---|--:|--:|--:|--:|--:|---|")
    differing = 0
    for name in args.cases or CASES:
        case = CASES[name]()
        ours, theirs = side_by_side(case.ours, case.theirs, args.rounds)
        try:
            agreement = case.check(ours, theirs)
        except Disagreement as disagreement:
            agreement = f"**differs:** {disagreement}"
            differing += 1
        ratio = theirs.seconds / ours.seconds
        target = "" if case.target is None else f"{case.target:.3g}" + " (missed)" * (ratio < case.target)
        cells = [name, figures(ours), case.peer, figures(theirs), f"{ratio:.2f}", target, agreement]
        print(f"| {' | '.join(cells)} |", flush=True)
    remove(SCRATCH)
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
