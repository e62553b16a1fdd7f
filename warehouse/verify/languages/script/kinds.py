"""What a value may be. One that may be of several kinds is a case for each, of which one holds."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from warehouse.verify.ir.builder import FALSE, TRUE
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.ir.types import ANY, BOOL, FLOAT64, INT64, INTEGER, Array, Record, Text, Type

TEXT = Text(16)
_GREATEST_WHOLE = 2**52
_MOST_WIDENINGS = 4


@dataclass(frozen=True, slots=True)
class Kind:
    name: str  # As in "x is a number".
    type: Type
    typeof: str = "object"
    element: "Kind | None" = None
    keys: tuple[str, ...] | None = None  # Of an object literal.


UNDEFINED = Kind("undefined", BOOL, "undefined")
NULL = Kind("null", BOOL)
BOOLEAN = Kind("a boolean", BOOL, "boolean")
NUMBER = Kind("a number", FLOAT64, "number")
# A number known to be an exact integer other than -0, such as a length or a loop's counter.
WHOLE = Kind("a whole number", INT64, "number")
BIGINT = Kind("a bigint", INTEGER, "bigint")
STRING = Kind("a string", TEXT, "string")
OBJECT = Kind("a plain object", Record("object"))
UNKNOWN = Kind("anything", ANY, "")

NULLISH = (UNDEFINED, NULL)
NUMERIC = (NUMBER, WHOLE)
SIMPLE = (*NULLISH, *NUMERIC, BOOLEAN, STRING)  # Operators on these never fail.
PRIMITIVE = (*SIMPLE, BIGINT)

Span = tuple[int, int]


class Case(NamedTuple):
    kind: Kind
    value: Value
    span: Span = (0, 0)  # The least and the greatest that a WHOLE can be.
    holds: Value = TRUE


Cases = tuple[Case, ...]  # None at all is the value of an expression that always throws.

NOTHING: Cases = (Case(UNDEFINED, FALSE),)


def one(kind: Kind, value: Value) -> Cases:
    return (Case(kind, value),)


def whole(value: Value, least: int, greatest: int) -> Cases:
    return (Case(WHOLE, Const(least, INT64) if least == greatest else value, (least, greatest)),)


def is_exact(span: Span) -> bool:
    return max(map(abs, span)) <= _GREATEST_WHOLE


def number(value: float) -> Cases:
    if value.is_integer() and abs(value) <= 2**32 and repr(value) != "-0.0":
        return whole(FALSE, int(value), int(value))
    return one(NUMBER, Const(value, FLOAT64))


def string(units: str) -> Cases:
    return one(STRING, Const(units, TEXT))


def array_of(element: Kind) -> Kind:
    return Kind(f"an array in which each is {element.name}", Array(element.type), element=element)


def literal_with(keys: tuple[str, ...]) -> Kind:
    name = "{" + ", ".join(keys) + "}"
    return Kind(name, Record(name), keys=keys)


def blank(kind: Kind) -> Const:
    """What stands in a case that does not hold."""
    blanks: dict[Type, bool | int | float | str]
    blanks = {BOOL: False, FLOAT64: 0.0, INT64: 0, INTEGER: 0, TEXT: ""}
    return Const(blanks.get(kind.type), kind.type)


def joined(cases: Iterable[tuple[Kind, Span]]) -> dict[Kind, Span]:
    spans: dict[Kind, Span] = {}
    for kind, (least, greatest) in cases:
        known = spans.get(kind, (least, greatest))
        spans[kind] = (min(least, known[0]), max(greatest, known[1]))
    if NUMBER in spans:
        spans.pop(WHOLE, None)
    return dict(sorted(spans.items(), key=lambda each: each[0].name))


class Facts:
    """The kinds that each place is ever given. Code is lowered again until these stop growing."""

    def __init__(self) -> None:
        self.have_grown = False
        self._spans: dict[Hashable, dict[Kind, Span]] = {}
        self._widenings: Counter[Hashable] = Counter()

    def of(self, place: Hashable) -> dict[Kind, Span]:
        return self._spans.get(place, {})

    def note(self, place: Hashable, cases: Iterable[tuple[Kind, Span]]) -> None:
        before = self.of(place)
        after = joined([*before.items(), *cases])
        if after == before:
            return
        self._widenings[place] += WHOLE in before and after.get(WHOLE) != before[WHOLE]
        if self._widenings[place] > _MOST_WIDENINGS:
            after = joined([*after.items(), (NUMBER, (0, 0))])
        self._spans[place], self.have_grown = after, True


def without(value: Cases, *ruled_out: Kind) -> Cases:
    """For where a test has shown that it is none of these."""
    left = tuple(x for x in value if x.kind not in ruled_out)
    return (left[0]._replace(holds=TRUE),) if len(left) == 1 else left
