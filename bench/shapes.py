"""Generated inputs with shapes that real recordings seldom have, and which tend to find slow paths."""

import random
from collections.abc import Iterable, Iterator
from pathlib import Path

from inputs import kept

HEADER = "name,start_tsc.CLOCK_MONOTONIC_RAW,end_tsc,pid,tid\n"


def written(name: str, lines: Iterable[str]) -> Path:
    def make(out: Path) -> None:
        with out.open("w") as file:
            file.writelines(lines)

    return kept(name, make)


def scheduler(cpus: int, threads: int) -> Path:
    """A million switches, each to a thread that has just been woken."""

    def lines() -> Iterator[str]:
        choose, running, asleep = random.Random(2), list(range(1, cpus + 1)), list(range(cpus + 1, threads + 1))
        yield "# tracer: nop\n"
        for step in range(1_000_000):
            cpu, slot = choose.randrange(cpus), choose.randrange(len(asleep))
            old, new = running[cpu], asleep[slot]
            running[cpu], asleep[slot] = new, old
            head, now = f"worker-{old} [{cpu:03}] d..2.", 100 + step * 2e-5
            yield f"{head} {now:.6f}: sched_waking: comm=worker pid={new} prio=120 target_cpu={cpu:03}\n"
            yield (
                f"{head} {now + choose.randrange(1, 19) / 1e6:.6f}: sched_switch: prev_comm=worker prev_pid={old} "
                f"prev_prio=120 prev_state=S ==> next_comm=worker next_pid={new} next_prio=120\n"
            )

    return written(f"sched-{cpus}-{threads}.txt", lines())


def samples(name: str, stacks: Iterable[Iterable[int]]) -> Path:
    return written(
        name,
        (
            f"app 7 {100 + step / 1000:.6f}: 1000000 cpu-clock:\n"
            + "".join(f"\t{0x1000 + 16 * number:x} function_{number} (/srv/app)\n" for number in stack)
            + "\n"
            for step, stack in enumerate(stacks)
        ),
    )


def deep_stacks() -> Path:
    """10,000 samples of 500 frames, which part ways at a random depth."""

    def stacks() -> Iterator[list[int]]:
        choose = random.Random(3)
        for _ in range(10_000):
            shared = choose.randrange(500)
            yield [*choose.choices(range(500, 5000), k=500 - shared), *reversed(range(shared))]

    return samples("deep.txt", stacks())


def many_functions() -> Path:
    return samples("functions.txt", ([1000 + step, 1 + step % 999, 0] for step in range(1_000_000)))


def many_tasks() -> Path:
    rows = (f"task {step},{step * 1000},{step * 1000 + step % 997},1,1\n" for step in range(1_000_000))
    return written("names.csv", (line for part in ([HEADER], rows) for line in part))


def spanning() -> Path:
    """One task around a million others, and a counter to share out among them."""

    def make(out: Path) -> None:
        out.mkdir(exist_ok=True)
        tasks = (f"step {step % 9},{step * 1000},{step * 1000 + step % 997},1,1\n" for step in range(1_000_000))
        (out / "tasks-hostname-a.csv").write_text(f"{HEADER}all,0,{10**9},1,1\n{''.join(tasks)}")
        readings = "".join(f"{step * 1000 + 500},{step * 3}\n" for step in range(1_000_000))
        (out / "counters-hostname-a.csv").write_text(f"tsc.CLOCK_MONOTONIC_RAW,packets.COUNT\n{readings}")

    return kept("spanning", make)
