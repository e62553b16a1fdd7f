"""Puts the likeliest failures first, and says how long each test takes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from warehouse.selection.model import ChosenTest
from warehouse.selection.nesting import lineage

UNKNOWN_SECONDS = 1.0  # For each test, until any has been timed.
# A test that fails in every build counts as this many steps nearer the change.
_STEPS_FOR_FAILING = 4


@dataclass(frozen=True, slots=True)
class Record:
    """What builds have shown of one test."""

    id: str
    seconds: float | None
    failure_rate: float = 0.0  # Without the failures that a retry undid.


class Past:
    """Records, summed for every folder, file, class and function that holds them."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self.failure_rate: dict[str, float] = defaultdict(float)
        for record in sorted(records, key=lambda each: each.id):  # Sums must not vary by a bit.
            for each in lineage(record.id):
                if record.failure_rate:
                    self.failure_rate[each] = max(self.failure_rate[each], record.failure_rate)
                if record.seconds is not None:
                    self.seconds[each] += record.seconds


def likeliest_first(tests: Iterable[ChosenTest], past: Past) -> list[ChosenTest]:
    """Among equals the quickest comes first, since it gives its verdict soonest."""

    def rank(test: ChosenTest) -> tuple[float, float, str]:
        rate = past.failure_rate.get(test.id.rstrip("/"), 0.0)
        return test.distance - _STEPS_FOR_FAILING * rate, test.seconds or 0.0, test.id

    return sorted((_timed(test, past) for test in tests), key=rank)


def durations(tests: Sequence[ChosenTest]) -> list[float]:
    """A test that no build has run is taken to be typical of the others."""
    known = sorted(test.seconds for test in tests if test.seconds is not None)
    typical = known[len(known) // 2] if known else UNKNOWN_SECONDS
    return [typical if test.seconds is None else test.seconds for test in tests]


def _timed(test: ChosenTest, past: Past) -> ChosenTest:
    seconds = past.seconds.get(test.id.rstrip("/"))
    return test if seconds is None else replace(test, seconds=round(seconds, 4))
