"""All that a run takes from its surroundings, as plain data that both versions share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from msgspec import Struct

from warehouse.verify.ir.types import Bool, Float, Int, Text, Type


class Ref(Struct, frozen=True):
    """An Array, Record or Opaque. Places of one type that hold equal Refs hold the same object."""

    name: Hashable


class Param(Struct, frozen=True, cache_hash=True):
    position: int


class Field(Struct, frozen=True, cache_hash=True):
    owner: Ref | None  # None for a global.
    name: str


class Length(Struct, frozen=True, cache_hash=True):
    array: Ref


class Element(Struct, frozen=True, cache_hash=True):
    array: Ref
    index: int


class Result(Struct, frozen=True, cache_hash=True):
    """Of an Outside that is not `is_unmodelled`."""

    name: str
    earlier: int  # How many calls of this name came before.
    position: int = 0


class Raises(Struct, frozen=True, cache_hash=True):
    """A bool: whether that call raises instead."""

    name: str
    earlier: int


class Answer(Struct, frozen=True, cache_hash=True):
    """A bool: what the first unmodelled question about an Opaque gives, such as its truth."""

    about: Ref
    question: str


Place = Param | Field | Length | Element | Result | Raises | Answer
Datum = bool | int | float | str | Ref | None  # None is null.


def simplest(place: Place, kind: Type) -> Datum:
    match kind:
        case Bool():
            return False
        case Int():
            return 0
        case Float():
            return 0.0
        case Text():
            return ""
        case _:
            return Ref(place)


@dataclass(slots=True)
class Inputs:
    """What each place holds on entry. A run gives up on a datum of the wrong type."""

    values: dict[Place, Datum] = field(default_factory=dict)
    invent: Callable[[Place, Type], Datum] = simplest  # Fills a place when it is first read.
    types: dict[Place, Type] = field(default_factory=dict)  # Of the places that were read.

    def read(self, place: Place, kind: Type) -> Datum:
        self.types.setdefault(place, kind)
        if place not in self.values:
            self.values[place] = self.invent(place, kind)
        return self.values[place]
