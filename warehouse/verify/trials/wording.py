"""Says an input, and what each version does with it, so that the difference stands out."""

import json
import math
from collections.abc import Iterable
from itertools import islice

from warehouse.verify.interpreter.heap import boxed
from warehouse.verify.interpreter.operations import single
from warehouse.verify.interpreter.outcomes import (
    Event,
    Fresh,
    Outcome,
    Scalar,
    Seen,
    Unknown,
    Write,
)
from warehouse.verify.ir.code import Function
from warehouse.verify.ir.types import FLOAT32, Array, Bool, Float, Int, Opaque, Record, Text, Type
from warehouse.verify.trials.confirming import Witness
from warehouse.verify.trials.inputs import (
    Answer,
    Element,
    Field,
    Length,
    Param,
    Place,
    Raises,
    Ref,
    Result,
)
from warehouse.verify.verdicts import Difference

_MOST_ITEMS = 12
_MOST_CALLS = 3
_WORD = Text(7)  # No string has such units, so lowerings box values like `undefined` as these.


def worded(witness: Witness, old: Function, new: Function) -> Difference:
    words = _Words(witness, max(old, new, key=lambda each: len(each.params)))
    told = [words.outcome(each) for each in (witness.old, witness.new)]
    if told[0] == told[1]:
        words.shows_types = True
        told = [words.outcome(each) for each in (witness.old, witness.new)]
    return Difference(input=words.input(), old=told[0], new=told[1])


class _Words:
    def __init__(self, witness: Witness, function: Function) -> None:
        self._witness, self._params = witness, function.params
        self._values, self._types = witness.inputs.values, witness.inputs.types
        self._homes: dict[Ref, Place] = {}
        for place in self._types:
            if isinstance(datum := self._values[place], Ref):
                self._homes.setdefault(datum, place)
        self.shows_types = False

    def input(self) -> dict[str, str]:
        said = {}
        for place, kind in self._types.items():
            datum = self._values[place]
            if isinstance(place, Raises):
                if datum:
                    said[self._place(place)] = f"raises {self._raised(place) or 'an exception'}"
            elif isinstance(place, Result | Field) and not self._matters(place, kind):
                continue
            elif not self._is_listed(place):
                said[self._place(place)] = self._datum(place, kind)
        before = self._witness.old.events[: self._witness.gap.events]
        if names := dict.fromkeys(event.name for event in before if event.is_unmodelled):
            said["(not modelled, and taken to succeed)"] = _listed(f"`{x}`" for x in names)
        return said

    def outcome(self, outcome: Outcome) -> str:
        gap = self._witness.gap
        calls = [(n, event) for n, event in enumerate(outcome.events) if not event.is_unmodelled]
        if gap.path[0] == "call":
            same = [event for n, event in calls if n < gap.events]
            rest = [event for n, event in calls if n >= gap.events]
            said = [f"makes {len(same)} calls"] if len(same) > 1 else [*map(self._call, same)]
            said += map(self._call, rest[:_MOST_CALLS])
            if len(rest) > _MOST_CALLS:
                return ", then ".join([*said, "goes on"])
            return ", then ".join([*said, self._ending(outcome)])
        if gap.path[0] in ("ending", "value"):
            return self._ending(outcome)
        return f"leaves {self._written(gap.path[0], outcome.writes)}, and {self._ending(outcome)}"

    def _ending(self, outcome: Outcome) -> str:
        path = self._witness.gap.path
        values = ", ".join(map(self._value, outcome.values))
        if outcome.ending == "undefined":
            return f"has undefined behaviour: {outcome.detail}"
        if outcome.ending == "raises":
            return f"raises {outcome.detail}" + (f"({values})" if values else "")
        if path[0] == "value" and len(path) > 2 and isinstance(path[2], int):
            whole = outcome.values[path[1]]  # type: ignore[call-overload]
            if path[2] >= _MOST_ITEMS:
                values += f", with {self._value(whole.parts[path[2]])} at [{path[2]}]"
        return f"returns {values}".strip()

    def _call(self, event: Event) -> str:
        said, gap = (
            f"calls {event.name}({', '.join(map(self._value, event.args))})",
            self._witness.gap,
        )
        is_at_gap = any(
            each is event
            for outcome in (self._witness.old, self._witness.new)
            for each in outcome.events[gap.events : gap.events + 1]
        )
        if is_at_gap and len(gap.path) > 1 and not isinstance(gap.path[1], int):
            return f"{said} with {self._written(gap.path[1], event.writes)}"
        return said

    def _written(self, place: object, writes: dict[Place, Write]) -> str:
        assert isinstance(place, Field | Element | Length)
        if place not in writes:
            return f"{self._place(place)} as it was"
        return f"{self._place(place)} = {self._value(writes[place].after)}"

    def _matters(self, place: Place, kind: Type) -> bool:
        """That a call or field gives some object goes without saying."""
        datum = self._values[place]
        return isinstance(kind, Array) or not (
            isinstance(datum, Ref) and self._homes[datum] == place
        )

    def _is_listed(self, place: Place) -> bool:
        """As a part of its array."""
        if isinstance(place, Element):
            return place.index < _MOST_ITEMS
        return isinstance(place, Length)

    def _raised(self, place: Raises) -> str:
        for outcome in (self._witness.old, self._witness.new):
            calls = [x for x in outcome.events if x.name == place.name and not x.is_unmodelled]
            if place.earlier < len(calls) and (kind := calls[place.earlier].raised):
                return kind
        return ""

    def _place(self, place: Place) -> str:
        match place:
            case Param(position):
                return self._params[position].name.partition("%")[0] or f"argument {position + 1}"
            case Field(owner, name):
                return f"{self._name(owner)}.{name.partition('%')[0]}" if owner else name
            case Element(array, index):
                return f"{self._name(array)}[{index}]"
            case Length(array):
                return f"the length of {self._name(array)}"
            case Answer(about, question):
                return f"{question}({self._name(about)})"
            case Result(name, earlier) | Raises(name, earlier):
                call = f"{name}()" + (f" #{earlier + 1}" if earlier else "")
                is_later = isinstance(place, Result) and place.position
                return (
                    f"{call}[{place.position}]" if isinstance(place, Result) and is_later else call
                )

    def _name(self, ref: Ref) -> str:
        return self._place(self._homes[ref])

    def _datum(self, place: Place, kind: Type) -> str:
        datum = self._values[place]
        if not isinstance(datum, Ref):
            return self._value(boxed(datum, kind))
        if self._homes[datum] != place:
            return f"the same object as {self._name(datum)}"
        if not isinstance(kind, Array):
            name = kind.name if isinstance(kind, Record | Opaque) else ""
            return f"some {name or 'object'}"
        length = self._values.get(Length(datum), 0)
        assert isinstance(length, int)
        places = (Element(datum, index) for index in range(length))
        items = (self._datum(x, kind.element) if x in self._types else _any(kind) for x in places)
        return f"[{_listed(items)}]" + (f" ({length} long)" if length > _MOST_ITEMS else "")

    def _value(self, value: Seen) -> str:
        match value:
            case None:
                return "null"
            case Ref():
                return self._name(value)
            case Unknown():
                return "…"
            case Scalar(kind, plain):
                return _scalar(plain, kind) + (f" ({_type(kind)})" if self.shows_types else "")
            case Fresh(Array(), parts):
                more = f" ({len(parts)} long)" if len(parts) > _MOST_ITEMS else ""
                return f"[{_listed(map(self._value, parts.values()))}]{more}"
            case Fresh(str(name), parts):
                return f"{name}({_listed(map(self._value, parts.values()))})"
            case Fresh(kind, parts):
                fields = ", ".join(
                    f"{str(name).partition('%')[0]}: {self._value(x)}" for name, x in parts.items()
                )
                return f"{getattr(kind, 'name', '')}{{{fields}}}"


def _any(array: Array) -> str:
    """For an element that neither version reads."""
    return {Bool: "false", Int: "0", Float: "0.0", Text: '""'}.get(type(array.element), "…")


def _listed(items: Iterable[str]) -> str:
    first = list(islice(items, _MOST_ITEMS + 1))
    return ", ".join(first[:_MOST_ITEMS] + ["…"] * (len(first) > _MOST_ITEMS))


def _scalar(value: bool | int | float | str, kind: Type) -> str:
    if kind == _WORD:
        return str(value)
    if isinstance(value, str):
        return json.dumps(
            _decoded(value, kind), ensure_ascii=not _decoded(value, kind).isprintable()
        )
    if isinstance(value, float) and kind == FLOAT32 and math.isfinite(value):
        shorter = (float(f"{value:.{digits}g}") for digits in range(1, 10))
        return repr(next(each for each in shorter if single(each) == value))
    return json.dumps(value)


def _decoded(units: str, kind: Type) -> str:
    try:
        if kind == Text(8):
            return units.encode("latin-1").decode()
        if kind == Text(16):
            return units.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        pass
    return units


def _type(kind: Type) -> str:
    match kind:
        case Int(None):
            return "integer"
        case Int(bits, signed):
            return f"{'' if signed else 'u'}int{bits}"
        case Float(bits):
            return f"float{bits}"
        case _:
            return type(kind).__name__.lower()
