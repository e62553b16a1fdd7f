"""Makes an input simpler for as long as it still shows a difference."""

import math
import time
from collections.abc import Iterator

from warehouse.verify.ir.types import Float, Int, Type
from warehouse.verify.trials.confirming import Pair, Witness
from warehouse.verify.trials.drawing import fitted
from warehouse.verify.trials.inputs import Datum, Inputs, Length, Place, Ref

_MOST_TRIES = 600
_MOST_STEPS = 1_500_000


def shrunk(pair: Pair, witness: Witness, deadline: float) -> Witness:
    tries, most_steps = _MOST_TRIES, pair.steps + _MOST_STEPS
    steps = 2 * max(witness.old.steps, witness.new.steps) + 1000
    is_shrinking = True
    while is_shrinking:
        is_shrinking = False
        for place, kind in list(witness.inputs.types.items()):
            if place not in witness.inputs.types:
                continue
            values = witness.inputs.values
            for simpler in _simpler(place, values[place], kind):
                tries -= 1
                if tries < 0 or pair.steps > most_steps or time.monotonic() > deadline:
                    return witness
                found = pair.witness(Inputs(values | {place: simpler}), steps)
                if found and found.is_plain >= witness.is_plain:
                    witness, is_shrinking = found, True
                    break
    return witness


def _simpler(place: Place, datum: Datum, kind: Type) -> Iterator[Datum]:
    """The simplest first."""
    if isinstance(datum, bool):
        yield from [False] * datum
    elif isinstance(datum, str):
        shorter = (datum[:at] + datum[at + 1 :] for at in range(min(len(datum), 20)))
        texts = ("", "a", datum[: len(datum) // 2], *shorter)
        is_whole = datum.isascii()  # Or else a cut might fall inside a character.
        for text in dict.fromkeys(texts):
            if (len(text), text != "a") < (len(datum), datum != "a") and (
                is_whole or text.isascii()
            ):
                yield text
    elif isinstance(datum, int | float) and isinstance(kind, Int | Float):
        numbers = dict.fromkeys(fitted(each, kind) for each in _near(datum))
        fewer = (x for x in numbers if _weight(x) < _weight(datum))
        yield from sorted(
            (x for x in fewer if x >= 0 or not isinstance(place, Length)), key=_weight
        )
    elif isinstance(datum, Ref) and datum != Ref(place):
        yield Ref(place)


def _near(number: float) -> Iterator[float]:
    yield from (0, 1, -1, 2, 3, 10, -number)
    if isinstance(number, int):
        size, sign = abs(number), -1 if number < 0 else 1
        yield from (sign * (size - (size >> shift)) for shift in (1, 3, 6, 10, 15, 22))
        yield from (sign * (size // 10), number - sign, sign * 10 ** (len(str(size)) - 1))
    elif math.isfinite(number):
        yield from (0.5, 0.1, math.trunc(number), math.trunc(number / 2))
        yield from (float(f"{number:.{digits}g}") for digits in (1, 2, 3, 6))


def _weight(number: float) -> tuple[float, ...]:
    if isinstance(number, int):
        return abs(number), number < 0
    if not math.isfinite(number):
        return (math.inf,)
    return len(f"{abs(number):.7g}"), len(repr(abs(number))), abs(number), repr(number)[0] == "-"
