"""Ways to pair the loops of two versions. Each keeps the order and the nesting of both."""

from collections.abc import Iterator
from itertools import combinations, islice, product
from typing import NamedTuple

from warehouse.verify.solver.rounds import Round

_MOST = 6

Stage = list[Round]  # Loops of which at most one is entered, such as those of two branches.


class Pair(NamedTuple):
    old: Stage
    new: Stage
    inner: list["Pair"]


def pairings(old: list[Round], new: list[Round]) -> Iterator[list[Pair]]:
    return islice(_all(old, new), _MOST)


def _all(old: list[Round], new: list[Round]) -> Iterator[list[Pair]]:
    staged = _stages(old), _stages(new)
    yield from _of_stages(*staged)
    if len(staged[0]) + len(staged[1]) < len(old) + len(new):
        yield from _of_stages([[each] for each in old], [[each] for each in new])


def _stages(rounds: list[Round]) -> list[Stage]:
    """Each loop comes just after the last stage with one that may run before it."""
    stages: list[Stage] = []
    for each in rounds:
        place = len(stages)
        while place and all(each.path.excludes(other.path) for other in stages[place - 1]):
            place -= 1
        if place == len(stages):
            stages.append([])
        stages[place].append(each)
    return stages


def _of_stages(old: list[Stage], new: list[Stage]) -> Iterator[list[Pair]]:
    size = max(len(old), len(new))
    for olds, news in ((a, b) for a in _padded(old, size) for b in _padded(new, size)):
        pairs = list(zip(olds, news, strict=True))
        for inner in product(*(pairings(_within(a), _within(b)) for a, b in pairs)):
            yield [Pair(*pair, its) for pair, its in zip(pairs, inner, strict=True)]


def _within(stage: Stage) -> list[Round]:
    return [inner for each in stage for inner in each.inner]


def _padded(stages: list[Stage], size: int) -> Iterator[list[Stage]]:
    for places in combinations(range(size), len(stages)):
        placed = dict(zip(places, stages, strict=True))
        yield [placed.get(place, []) for place in range(size)]
