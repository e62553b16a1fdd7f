"""Works out the bars of the plot of test time saved."""

from collections.abc import Sequence
from dataclasses import dataclass

from warehouse.selection.savings import Saving

MOST_BARS = 40
_LEFT, _RIGHT, _TOP, _FLOOR = 44, 400, 10, 150
_FEWEST_PLACES = 8  # So that one selection is not drawn as a wall.
_ROUND_SECONDS = (0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)


@dataclass(frozen=True, slots=True)
class Bar:
    saving: Saving
    x: float
    width: float
    suite_height: float
    selected_height: float


@dataclass(frozen=True, slots=True)
class Plot:
    bars: list[Bar]
    ticks: list[tuple[float, float]]  # Seconds, and their height.
    left: int = _LEFT
    right: int = _RIGHT
    floor: int = _FLOOR


def plot_of(savings: Sequence[Saving]) -> Plot | None:
    """Of the newest. Each must have been timed."""
    if not (shown := savings[-MOST_BARS:]):
        return None
    longest = max(each.suite_seconds for each in shown)
    step = next((x for x in _ROUND_SECONDS if x * 4 >= longest), -(-longest // 14_400) * 3600)
    steps = int(-(-longest // step))
    place = (_RIGHT - _LEFT) / max(len(shown), _FEWEST_PLACES)

    def height(seconds: float) -> float:
        return round(seconds / (step * steps) * (_FLOOR - _TOP), 1)

    bars = [
        Bar(
            each,
            round(_LEFT + (number + 0.16) * place, 1),
            round(place * 0.68, 1),
            height(each.suite_seconds),
            height(each.selected_seconds),
        )
        for number, each in enumerate(shown)
    ]
    return Plot(bars, [(step * n, height(step * n)) for n in range(steps + 1)])
