"""Cuts a selection to a length of time. This is the one step that may drop a failing test."""

import re
from collections.abc import Sequence

from warehouse.errors import InputError
from warehouse.selection.model import ChosenTest
from warehouse.selection.ordering import durations

_UNITS = {"h": 3600, "m": 60, "s": 1}
_PART = r"(\d{1,9}(?:\.\d+)?)([hms])"


def parse_budget(text: str) -> float:
    """The seconds in `90s`, `5m` or `1h30m`."""
    parts = re.findall(_PART, text) if re.fullmatch(f"(?:{_PART})+", text) else []
    if not (seconds := sum(float(number) * _UNITS[unit] for number, unit in parts)):
        raise InputError(f"{text!r} is not a budget: write a time such as 90s, 5m or 1h30m")
    return seconds


def within_budget(
    tests: Sequence[ChosenTest], seconds: float
) -> tuple[list[ChosenTest], list[ChosenTest]]:
    """Those kept and those left out. Each is kept, in order, if it still fits."""
    kept, left_out = [], []
    for test, cost in zip(tests, durations(tests), strict=True):
        if cost <= seconds:
            seconds -= cost
            kept.append(test)
        else:
            left_out.append(test)
    # Running nothing would pass for "nothing is affected".
    return (kept, left_out) if kept else (left_out[:1], left_out[1:])


def spoken(seconds: float) -> str:
    if seconds < 59.95:
        return f"{round(seconds, 1):g}s"
    minutes, rest = divmod(round(seconds), 60)
    parts = zip((*divmod(minutes, 60), rest), _UNITS, strict=True)
    return "".join(f"{number}{unit}" for number, unit in parts if number)
