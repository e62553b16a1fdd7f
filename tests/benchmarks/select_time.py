#!/usr/bin/env python3
"""Time a whole `select` process on Django, beside a `callers` query and the `git diff`."""

import argparse
import resource
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from harness import DJANGO, Json, Workspace, conclude, git, workspace

MODULE = "django/utils/text.py"
SELECT = ("select", "--base", "main")
MOST_RATIO = 2


class Fault(NamedTuple):
    function: str
    right: str
    wrong: str
    failing: str  # A folder of tests.


FAULTS = (
    Fault("capfirst", "x[0].upper() + x[1:]", "x[0].lower() + x[1:]", "tests/validation"),
    Fault("smart_split", "yield bit[0]", "yield bit[0][1:]", "tests/context_processors"),
)


class Cost(NamedTuple):
    wall: float
    cpu: float

    def __str__(self) -> str:
        return f"{self.wall:.3f} s ({self.cpu:.3f} s of CPU)"


def cost(action: Callable[[], object]) -> Cost:
    def now() -> Cost:
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return Cost(time.perf_counter(), used.ru_utime + used.ru_stime)

    start = now()
    action()
    end = now()
    return Cost(end.wall - start.wall, end.cpu - start.cpu)


@contextmanager
def broken(file: Path, fault: Fault) -> Iterator[None]:
    text = file.read_text()
    assert text.count(fault.right) == 1
    file.write_text(text.replace(fault.right, fault.wrong))
    yield
    file.write_text(text)


def selects(reply: Json, fault: Fault) -> bool:
    """An error selects everything too, and quickly, so `all` counts only beside a listed test."""
    listed = [test["id"] for test in reply["tests"]]
    is_named = any(f"{each}/".startswith(f"{fault.failing}/") for each in listed)
    return is_named or bool(reply["all"] and listed)


def measure(space: Workspace, fault: Fault, rounds: int) -> bool:
    replies = []
    first = cost(lambda: replies.append(space.json(*SELECT)))
    is_selected = selects(replies[0], fault)
    # Taking turns spreads the machine's other load over all three.
    actions = (
        lambda: space.text(*SELECT, "--json"),
        lambda: space.text("callers", "capfirst"),
        lambda: git(space.repo, "diff", "main"),
    )
    costs = zip(*([cost(action) for action in actions] for _ in range(rounds)), strict=True)
    selecting, asking, diffing = (Cost(*map(median, zip(*x, strict=True))) for x in costs)
    bar = Cost(*(MOST_RATIO * a + b for a, b in zip(asking, diffing, strict=True)))
    print(f"{fault.function}: {'selects' if is_selected else 'does not select'} {fault.failing}")
    if replies[0]["all"]:
        print(f"  the reply is `all`: {replies[0]['reason']}")
    print(f"  first select {first}\n  select {selecting}\n  callers {asking}\n  git diff {diffing}")
    print(
        f"  select / ({MOST_RATIO} callers + git diff) = {selecting.wall / bar.wall:.2f} "
        f"({selecting.cpu / bar.cpu:.2f} by CPU)"
    )
    return is_selected and selecting.wall <= bar.wall


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=11)
    options = parser.parse_args()
    held = []
    with workspace(DJANGO) as space:
        space.index()
        for fault in FAULTS:
            with broken(space.repo / MODULE, fault):
                held.append(measure(space, fault, options.rounds))
    conclude(f"{sum(held)} of {len(held)} faults have their tests selected in time", all(held))


if __name__ == "__main__":
    main()
