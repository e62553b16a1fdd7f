"""Splits tests among parallel jobs, so that they finish together."""

import heapq
import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from warehouse.errors import InputError
from warehouse.selection.model import ChosenTest
from warehouse.selection.ordering import durations

MOST_SHARDS = 500  # Buildkite takes no more jobs in one upload.
_LEAST_SECONDS = 0.001  # Reports round quick tests to zero, which would pile them on one shard.


def parse_shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]) <= MOST_SHARDS:
        raise InputError(
            f"{text!r} is not a shard: write I/N, where I counts from 1 to N, "
            f"and N is at most {MOST_SHARDS}"
        )
    return int(found[1]), int(found[2])


def split(
    tests: Sequence[ChosenTest], count: int, unit: Callable[[str], str] = str
) -> list[list[ChosenTest]]:
    """The longest unit goes to the lightest shard. Each shard keeps the order of `tests`."""
    weights: dict[str, float] = defaultdict(float)
    for test_id, seconds in sorted(zip((each.id for each in tests), durations(tests), strict=True)):
        weights[unit(test_id)] += max(seconds, _LEAST_SECONDS)
    loads = [(0.0, number) for number in range(count)]
    places = {}
    for name in sorted(weights, key=lambda each: (-weights[each], each)):
        load, places[name] = loads[0]
        heapq.heapreplace(loads, (load + weights[name], places[name]))
    shards: list[list[ChosenTest]] = [[] for _ in range(count)]
    for test in tests:
        shards[places[unit(test.id)]].append(test)
    return shards
