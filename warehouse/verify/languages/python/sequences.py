"""Lists, and the indexing and slicing that they share with strings and tuples."""

from collections.abc import Callable, Sequence
from typing import cast

from warehouse.verify.ir import code
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.ir.types import ANY, BOOL, INTEGER, Array, Type
from warehouse.verify.languages.python.items import (
    NEVER,
    NONE,
    SCALARS,
    STR,
    Item,
    Mixed,
    Single,
    Tuple,
    element_of,
    has_type,
    integer,
    is_list,
    is_whole,
    zero,
)
from warehouse.verify.languages.python.lessons import is_undecided
from warehouse.verify.languages.python.numbers import as_int
from warehouse.verify.languages.python.values import Values

_ZERO, _ONE = integer(0), integer(1)


def new_list(v: Values, site: str, items: Sequence[Item] = ()) -> Value:
    kind = v.lessons.element_at(site, None)
    made = v.b.let("new_array", integer(len(items)), zero(kind), to=Array(kind))
    for index, item in enumerate(items):
        v.b.emit(code.Store(made, integer(index), _as_element(v, made, item)))
    return made


def repeated(v: Values, site: str, item: Item, times: Value) -> Value:
    kind = v.lessons.element_at(site, None)
    filler = _as_element(v, zero(Array(kind)), item)
    return v.b.let("new_array", _greater(v, as_int(v, times), _ZERO), filler, to=Array(kind))


def append(v: Values, array: Value, item: Item) -> None:
    element, length = _as_element(v, array, item), v.length(array)
    v.b.emit(code.Resize(array, v.b.let("add", length, _ONE)))
    v.b.emit(code.Store(array, length, element))


def extend(v: Values, array: Value, source: Value, span: tuple[Value, Value] | None = None) -> None:
    start, end = span or (_ZERO, v.length(source))
    count_up(v, start, end, lambda index: append(v, array, at(v, source, index)))


def pop(v: Values, array: Value, index: Value) -> Item:
    position = _within(v, array, index)
    item, last = at(v, array, position), v.b.let("sub", v.length(array), _ONE)

    def move_down(to: Value) -> None:
        moved = v.b.let("at", array, v.b.let("add", to, _ONE), to=element_of(array))
        v.b.emit(code.Store(array, to, moved))

    if not (isinstance(index, Const) and index.value == -1):
        count_up(v, position, last, move_down)
    v.b.emit(code.Resize(array, last))
    return item


def at(v: Values, sequence: Value, index: Value) -> Item:
    if sequence.type == STR:
        return v.b.let("slice", sequence, index, v.b.let("add", index, _ONE))
    return v.admitted(v.b.let("at", sequence, index, to=element_of(sequence)))


def count_up(v: Values, start: Value, end: Value, body: Callable[[Value], object]) -> None:
    index = v.b.let("copy", start)
    v.b.loop(
        0,
        lambda: v.b.let("lt", index, end),
        lambda: body(index),
        lambda: v.b.assign(index, v.b.let("add", index, _ONE)),
    )


def is_sequence(item: Item) -> bool:
    return is_list(item) or has_type(item, STR)


def item_of(v: Values, owner: Single, index: Single) -> Item:
    if owner is NONE:
        return v.fail(TypeError)
    if isinstance(owner, Tuple):
        if is_whole(index) and isinstance(index, Const) and isinstance(index.value, int):
            is_within = -len(owner.items) <= index.value < len(owner.items)
            return owner.items[index.value] if is_within else v.fail(IndexError)
    elif is_sequence(owner) and is_whole(index):
        return at(v, owner, _within(v, owner, index))
    return v.outside("[]", owner, index)


def set_item(v: Values, owner: Single, index: Single, item: Item) -> Item:
    if is_list(owner) and is_whole(index):
        v.b.emit(code.Store(owner, _within(v, owner, index), _as_element(v, owner, item)))
    else:
        v.outside("[]=", owner, index, item)
    return NONE


def sliced(v: Values, site: str, owner: Single, lower: Single, upper: Single) -> Item:
    bounds = [x for x in (lower, upper) if x is NONE or is_whole(x)]
    if isinstance(owner, Tuple):
        fixed = [cast(int | None, x.value) for x in bounds if isinstance(x, Const)]
        if len(fixed) == 2:
            return Tuple(owner.items[slice(*fixed)])
    elif is_sequence(owner) and len(bounds) == 2:
        length = v.length(owner)
        start = _clamped(v, lower, length) if is_whole(lower) else _ZERO
        end = _greater(v, start, _clamped(v, upper, length)) if is_whole(upper) else length
        if owner.type == STR:
            return v.b.let("slice", owner, start, end)
        made = new_list(v, site)
        extend(v, made, owner, (start, end))
        return made
    return v.outside("[]", owner, v.outside("slice", lower, upper, NONE))


def unpacked(v: Values, item: Item, count: int) -> Sequence[Item]:
    def split(single: Single) -> Item:
        if single is NONE:
            return v.fail(TypeError)
        if isinstance(single, Tuple):
            return single if len(single.items) == count else v.fail(ValueError)
        if is_sequence(single):
            v.fail_if(v.negated(v.b.let("eq", v.length(single), integer(count))), ValueError)
            return Tuple(tuple(at(v, single, integer(index)) for index in range(count)))
        return Tuple(unpacked_outside(v, f"unpack {count}", single, count))

    def column(index: int) -> Item:
        return v.each(whole, lambda one: one.items[index] if isinstance(one, Tuple) else NEVER)

    whole = v.each(item, split)
    return [column(index) for index in range(count)]


def unpacked_outside(v: Values, name: str, item: Item, count: int) -> tuple[Value, ...]:
    parts = tuple(v.b.variable(ANY) for _ in range(count))
    v.b.emit(code.Outside(parts, name, (v.box(item),), is_unmodelled=True))
    v.outside_count += 1
    return parts


def has_exact_equality(element: Type) -> bool:
    """A list's `==` and `in` try identity first, which a NaN would show."""
    return element in (INTEGER, BOOL, STR)


def _as_element(v: Values, array: Value, item: Item) -> Value:
    kind = element_of(array)
    if is_undecided(kind):
        if item is not NEVER:
            v.lessons.decide(kind, ANY if isinstance(item, Tuple | Mixed) else item.type)
        if not v.lessons.is_new and item is not NEVER:
            v.lessons.decide(kind, ANY)
        return zero(kind)
    if fit := v.fitted(item, kind):
        return fit
    if not v.lessons.give_up(kind):
        named = SCALARS[kind].__name__ if kind in SCALARS else "one type"
        raise UnsupportedError(f"a list of {named} that is given another type")
    return zero(kind)


def _from_start(v: Values, index: Value, length: Value) -> Value:
    index = as_int(v, index)
    if isinstance(index, Const) and isinstance(index.value, int):
        return v.b.let("add", index, length) if index.value < 0 else index
    is_negative = v.b.let("lt", index, _ZERO)
    return v.b.choose(is_negative, lambda: v.b.let("add", index, length), lambda: index)


def _within(v: Values, sequence: Value, index: Value) -> Value:
    length = v.length(sequence)
    position = _from_start(v, index, length)
    is_outside = v.b.let("or", v.b.let("lt", position, _ZERO), v.b.let("le", length, position))
    v.fail_if(is_outside, IndexError)
    return position


def _clamped(v: Values, bound: Value, length: Value) -> Value:
    position = _greater(v, _from_start(v, bound, length), _ZERO)
    return v.b.choose(v.b.let("lt", length, position), lambda: length, lambda: position)


def _greater(v: Values, one: Value, other: Value) -> Value:
    return v.b.choose(v.b.let("lt", one, other), lambda: other, lambda: one)
