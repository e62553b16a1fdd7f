"""The objects of one run. Those of its input are filled as they are read."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from warehouse.verify.interpreter.operations import MOST_UNITS, fitting
from warehouse.verify.interpreter.outcomes import (
    Event,
    Fresh,
    GiveUpError,
    Scalar,
    Seen,
    Unknown,
    Write,
)
from warehouse.verify.ir.types import INT32, INTEGER, Array, Bool, Float, Int, Nullable, Text, Type
from warehouse.verify.trials.inputs import Datum, Element, Field, Inputs, Length, Place, Ref, Result

_UNSET: Any = object()
_MOST_WORK = 20_000
_MOST_OBJECTS = 400


@dataclass(slots=True, eq=False)
class Object:
    """An Array, Record or Opaque, or with no type, the globals."""

    type: Type | None
    ref: Ref | None = None  # None unless it is an input.
    length: int = 0
    fill: Any = _UNSET
    parts: dict[Any, Any] = field(default_factory=dict)
    written: dict[Any, Type] = field(default_factory=dict)
    first_length: int = 0
    is_touched: bool = False  # By unmodelled code.


class RaisedError(Exception):
    """An exception of the program's, which is also the Opaque that a handler gets."""

    def __init__(self, kinds: tuple[str, ...], values: Iterable[Any], by: Event | None = None):
        self.kinds, self.values, self.by = kinds, tuple(values), by


def boxed(value: Any, kind: Type) -> Any:
    """As an Opaque, which says what type it has."""
    return Scalar(kind, value) if isinstance(value, int | float | str) else value


class Heap:
    def __init__(self, inputs: Inputs, *, may_alias: bool) -> None:
        self._inputs, self._may_alias = inputs, may_alias
        self._objects: dict[tuple[Ref, Type], Object] = {}
        self._homes: dict[Ref, Place] = {}
        self.work = 0  # Values loaded or looked through.
        self.globals = Object(None)

    def load(self, place: Place, kind: Type) -> Any:
        self.work += 1
        datum = self._datum(place, kind)
        if not isinstance(datum, Ref):
            return datum
        is_alias = not isinstance(place, Result) and self._homes.setdefault(datum, place) != place
        if is_alias and not self._may_alias:
            raise GiveUpError("these inputs cannot be one object")
        if (datum, kind) not in self._objects:
            if len(self._objects) >= _MOST_OBJECTS:
                raise GiveUpError("it reads too many objects")
            length = self.load(Length(datum), INT32) if isinstance(kind, Array) else 0
            self._objects[datum, kind] = Object(kind, datum, _checked(length), first_length=length)
        return self._objects[datum, kind]

    def new_array(self, kind: Type, length: int, fill: Any) -> Object:
        return Object(kind, None, _checked(length), fill)

    def element(self, array: Object, index: int) -> Any:
        if not 0 <= index < array.length:
            raise ArithmeticError
        value = array.parts.get(index, array.fill)
        if value is _UNSET:
            if not (array.ref and index < array.first_length and isinstance(array.type, Array)):
                raise ArithmeticError
            value = array.parts[index] = self.load(Element(array.ref, index), array.type.element)
        return value

    def store(self, array: Object, index: int, value: Any, kind: Type) -> None:
        if not 0 <= index < array.length:
            raise ArithmeticError
        array.parts[index], array.written[index] = value, kind

    def resize(self, array: Object, length: int) -> None:
        array.length = _checked(length)

    def field(self, owner: Object, name: str, kind: Type) -> Any:
        if name not in owner.parts:
            if owner.type and not owner.ref:
                raise ArithmeticError
            owner.parts[name] = self.load(Field(owner.ref, name), kind)
        elif owner.written.get(name, kind) != kind:
            raise GiveUpError("a field is used as two types")
        return owner.parts[name]

    def seen(self, value: Any, kind: Type, around: tuple[Object, ...] = ()) -> Seen:
        self.work += 1
        if self.work > _MOST_WORK:
            raise GiveUpError("its results are too large")
        if isinstance(value, RaisedError):
            if value.by:
                return Unknown(("raised by", value.by.name))
            return Fresh(
                value.kinds[0], {n: self.seen(x, kind) for n, x in enumerate(value.values)}
            )
        if not isinstance(value, Object):
            return boxed(value, kind)  # type: ignore[no-any-return]
        if value.ref:
            return value.ref
        if value in around:
            return Unknown(("cycle", around.index(value)))
        assert value.type
        kinds = value.written
        if isinstance(value.type, Array):
            kinds = dict.fromkeys(range(value.length), value.type.element)
        around = (*around, value)
        parts = {key: value.parts.get(key, value.fill) for key in kinds}
        if any(part is _UNSET for part in parts.values()):
            raise ArithmeticError
        return Fresh(
            value.type, {key: self.seen(x, kinds[key], around) for key, x in parts.items()}
        )

    def writes(self, objects: Iterable[Any] | None = None) -> dict[Place, Write]:
        """To the inputs among `objects`, or to all that the caller can reach."""
        found: dict[Place, Write] = {}
        for each in (self.globals, *self._objects.values()) if objects is None else objects:
            if not isinstance(each, Object) or (each.type and not each.ref):
                continue
            if each.ref and each.length != each.first_length:
                lengths = (Scalar(INTEGER, n) for n in (each.first_length, each.length))
                found[Length(each.ref)] = Write(*lengths)
            for key, kind in each.written.items():
                is_index = isinstance(key, int)
                if is_index and key >= each.length:
                    continue
                place = Element(each.ref, key) if each.ref and is_index else Field(each.ref, key)
                is_added = is_index and key >= each.first_length
                before = Unknown(place) if is_added else self._at_first(place, kind)
                found[place] = Write(before, self.seen(each.parts[key], kind))
        return found

    def _at_first(self, place: Place, kind: Type) -> Seen:
        read_as = self._inputs.types.get(place, kind)
        return boxed(self._datum(place, read_as), read_as)  # type: ignore[no-any-return]

    def _datum(self, place: Place, kind: Type) -> Datum:
        datum = self._inputs.read(place, kind)
        if not _is_of(datum, kind):
            raise GiveUpError("an input is not of the type that is read")
        return datum


def _checked(length: int) -> int:
    if not 0 <= length <= MOST_UNITS:
        raise GiveUpError("an array is too long")
    return length


def _is_of(datum: Datum, kind: Type) -> bool:
    match kind:
        case Int():
            return type(datum) is int and kind.wrap(datum) == datum
        case Float():
            return type(datum) is float and (datum != datum or fitting(kind)(datum) == datum)
        case Bool():
            return type(datum) is bool
        case Nullable() if datum is None:
            return kind.may_be_null
        case Text():
            return type(datum) is str and all(ord(unit) >> kind.unit_bits == 0 for unit in datum)
        case _:
            return type(datum) is Ref
