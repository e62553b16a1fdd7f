"""Makes and alters inputs: small, boundary and random values, and the programs' own constants."""

import math
import sys
from collections.abc import Iterable, Iterator
from random import Random

from warehouse.verify.interpreter.operations import fitting
from warehouse.verify.interpreter.outcomes import GiveUpError
from warehouse.verify.interpreter.running import statements_of
from warehouse.verify.ir import code
from warehouse.verify.ir.code import Const, Program
from warehouse.verify.ir.types import INT64, Bool, Float, Int, Text, Type
from warehouse.verify.trials.inputs import Datum, Inputs, Length, Place, Raises, Ref, Result

STYLES = ("tiny", "small", "positive", "constant", "medium", "fraction", "boundary", "wide")

_FLOATS = (0.0, -0.0, 1.0, -1.0, 0.5, math.nan, math.inf, -math.inf, 0.1, 2.0**31, 2.0**53, 2.0**63)
_EXTREMES = {32: (2.0**-149, 2.0**24, 3.4028234663852886e38), 64: (5e-324, sys.float_info.max)}
_TEXTS = (
    "",
    "a",
    "A",
    " ",
    "0",
    "ab",
    "ba",
    " a ",
    "-1",
    "a,b",
    "\n",
    "é",
    "😀",
    "\uffff",
    "abcde",
)
_SCALES = ((-8, 8), (-8, 8), (-45, 40), (-300, 300))  # Powers of ten.
MOST_LENGTH = 300


class Drawer:
    def __init__(self, programs: Iterable[Program], random: Random) -> None:
        self._random = random
        programs = list(programs)
        statements = [each for program in programs for each in statements_of(program)]
        constants = [each.value for each in _constants(statements)]
        self._numbers = list(dict.fromkeys(x for x in constants if type(x) in (int, float))) or [0]
        self._texts = list(dict.fromkeys(x for x in constants if isinstance(x, str)))
        self._may_alias = all(program.inputs_may_alias for program in programs)
        # Without a Try, a call that raises shows nothing new, and the language may have none.
        self._may_raise = any(isinstance(each, code.Try) for each in statements)

    def inputs(self, values: dict[Place, Datum] | None = None) -> Inputs:
        """Mostly of one style, since conditions tend to need several values that are alike."""
        style = self._random.choice((*STYLES, None, None))
        inputs = Inputs(values or {})
        inputs.invent = lambda place, kind: self._draw(place, kind, inputs, style)
        return inputs

    def mutated(self, parent: Inputs, compared: list[tuple[object, object]]) -> Inputs:
        """`compared` is what the parent's run compared, which hints at what would turn a branch."""
        random, values = self._random, {place: parent.values[place] for place in parent.types}
        places = [x for x in values if self._may_raise or not isinstance(x, Raises)]
        for place in random.choices(places, k=random.choice((1, 1, 1, 2, 3))) if places else ():
            kind, datum = parent.types[place], values[place]
            way = random.randrange(4)
            if way == 0 or isinstance(kind, Bool) or datum is None or isinstance(datum, Ref):
                values[place] = self._draw(place, kind, parent, None)
            elif way == 1 and (alike := [x for x in places if parent.types[x] == kind]):
                other = values[random.choice(alike)]
                values[place] = datum if other is None else other
            else:
                hint = random.choice(compared) if compared and way == 2 else None
                values[place] = self._altered(datum, kind, hint)
            if isinstance(place, Length) and isinstance(length := values[place], int):
                values[place] = min(abs(length), MOST_LENGTH)
        return self.inputs(values)

    def _draw(self, place: Place, kind: Type, inputs: Inputs, style: str | None) -> Datum:
        random = self._random
        if style is None or random.random() < 0.1:
            style = random.choice(STYLES)
        if isinstance(place, Raises):
            return self._may_raise and random.random() < 0.15
        if isinstance(place, Length):
            if style == "constant" and 0 <= (length := self._constant()) <= MOST_LENGTH:
                return int(length)
            return random.randint(0, 3) if style == "tiny" else random.randint(1, 8)
        if isinstance(kind, Bool):
            return random.random() < 0.5
        if isinstance(kind, Int | Float):
            return fitted(self._number(kind, style), kind)
        if kind.may_be_null and random.random() < 0.08:
            return None
        if isinstance(kind, Text):
            return self._text(kind, style)
        if self._may_alias and not isinstance(place, Result) and random.random() < 0.15:
            alike = (
                x for x, other in inputs.types.items() if x != place and _is_alike(other, kind)
            )
            if refs := [x for x in map(inputs.values.get, alike) if isinstance(x, Ref)]:
                return random.choice(refs)
        return Ref(place)

    def _number(self, kind: Int | Float, style: str) -> float:
        random, is_float = self._random, isinstance(kind, Float)
        match style:
            case "tiny":
                return random.randint(-1, 2)
            case "small":
                return random.randint(-10, 10)
            case "positive":
                return random.randint(1, random.choice((5, 12, 40)))
            case "constant":
                return self._constant()
            case "medium":
                most = random.choice((30, 100, 1000, 100_000))
                return round(random.uniform(-most, most), 2 * is_float)
            case "fraction" if is_float:
                return round(random.uniform(random.choice((-1, 0)), 1) * random.choice((1, 4)), 3)
            case "fraction":
                return random.randint(0, 6)
            case "boundary":
                return self._boundary(kind)
        sign = random.choice((1, -1))
        if isinstance(kind, Float):
            return sign * random.random() * 10.0 ** random.randint(*random.choice(_SCALES))
        return sign * random.getrandbits(random.randint(1, kind.bits or 70))

    def _boundary(self, kind: Int | Float) -> float:
        random = self._random
        if isinstance(kind, Float):
            return random.choice(_FLOATS + _EXTREMES[kind.bits]) * random.choice((1, 1, -1))
        bounded = kind if kind.bits else INT64
        power = 1 << random.choice((5, 6, 7, 8, 15, 16, 31, 32, 53, 63))
        edge = random.choice((bounded.least, bounded.greatest, 0, power, -power))
        return edge + random.choice((0, 0, 0, 1, -1))

    def _constant(self) -> float:
        random = self._random
        number: float = random.choice(self._numbers)  # type: ignore[assignment]
        if isinstance(number, float) and random.random() < 0.3:
            return random.choice((number / 2, number * 2, math.nextafter(number, math.inf)))
        return number * random.choice((1, 1, 1, -1)) + random.choice((0, 0, 1, -1))

    def _text(self, kind: Text, style: str) -> str:
        random = self._random
        pieces = []
        for _ in range(1 if style in ("tiny", "constant", "boundary") else random.randint(1, 4)):
            way = random.random()
            if self._texts and way < 0.4 and style != "boundary":
                pieces.append(random.choice(self._texts))
            elif way < 0.55 and 0 < (unit := self._constant()) < 128:
                pieces.append(chr(int(unit)))
            else:
                pieces.append(_encoded(random.choice(_TEXTS), kind))
        return "".join(pieces)

    def _altered(self, datum: float | str, kind: Type, hint: tuple[object, object] | None) -> Datum:
        random = self._random
        if isinstance(datum, str):
            assert isinstance(kind, Text)
            if hint and isinstance(other := random.choice(hint), str):
                return other
            if hint and all(type(x) is int and 0 < x < 128 for x in hint):
                old, new = map(chr, random.sample(hint, 2))  # type: ignore[arg-type]
                return datum.replace(old, new, 1)
            at = random.randint(0, len(datum))
            added = random.choice(("", self._text(kind, "tiny")))
            altered = datum[:at] + added + datum[at + random.randint(not added, 1) :]
            return altered if altered.isascii() or kind.unit_bits > 16 else datum + added
        assert isinstance(kind, Int | Float)
        try:
            if hint and all(type(each) in (int, float) for each in hint):
                found, wanted = random.sample(hint, 2)
                return fitted(self._towards(datum, found, wanted), kind)  # type: ignore[arg-type]
            step = random.choice((1, 1, 2, random.randint(1, 16), random.random()))
            choices = (datum + step, datum - step, -datum, datum * 2, datum / 2, datum * step)
            return fitted(random.choice(choices), kind)
        except ArithmeticError:
            return datum

    def _towards(self, datum: float, found: float, wanted: float) -> float:
        """Right where what was compared is this input, its sum with another or its multiple."""
        random = self._random
        wanted += random.choice((0, 0, 0, 1, -1))
        if datum == found or random.random() < 0.2:
            return wanted
        return datum * wanted / found if random.random() < 0.3 else datum + (wanted - found)


def fitted(number: float, kind: Int | Float) -> int | float:
    try:
        return fitting(kind)(int(number) if isinstance(kind, Int) else float(number))  # type: ignore[no-any-return]
    except (ArithmeticError, ValueError, GiveUpError):
        return 0 if isinstance(kind, Int) else 0.0


def _is_alike(one: Type, other: Type) -> bool:
    return one == other and getattr(one, "name", "") == getattr(other, "name", "")


def _encoded(text: str, kind: Text) -> str:
    if kind.unit_bits == 8:
        return text.encode().decode("latin-1")
    if kind.unit_bits == 16:
        return "".join(map(chr, memoryview(text.encode("utf-16")[2:]).cast("H")))
    return text


def _constants(statements: list[code.Statement]) -> Iterator[Const]:
    for each in statements:
        operands = (*getattr(each, "args", ()), *getattr(each, "values", ()))
        operands += (getattr(each, "value", None), getattr(each, "index", None))
        yield from (operand for operand in operands if isinstance(operand, Const))
