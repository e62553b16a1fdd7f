"""Formatting, and the methods of strings."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from string import Formatter

from warehouse.verify.ir.builder import FALSE
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.ir.types import BOOL, INTEGER
from warehouse.verify.languages.python.items import (
    NONE,
    SCALARS,
    STR,
    Item,
    Single,
    Tuple,
    element_of,
    has_type,
    integer,
    is_list,
    is_unknown,
    name_of,
    options_of,
    text,
)
from warehouse.verify.languages.python.sequences import at, count_up
from warehouse.verify.languages.python.values import Values
from warehouse.verify.library.python import STR_METHODS

_CONVERSIONS = {"s": "str", "r": "repr", "a": "ascii"}


def joined(v: Values, pieces: Iterable[Value]) -> Value:
    kept = [x for x in pieces if not isinstance(x, Const) or x.value] or [text("")]
    return reduce(lambda whole, piece: v.b.let("concat", whole, piece), kept)


def shown(v: Values, how: str, item: Item) -> Value:
    """`how` is str, repr, ascii, or format with no specification."""

    def show(single: Single) -> Item:
        if single is NONE:
            return text("None")
        if how == "ascii" or not has_type(single, *SCALARS):
            return v.outside(how, single, to=STR, reads=True)
        if single.type == BOOL:
            return v.choose(single, lambda: text("True"), lambda: text("False"))
        if single.type == STR and how != "repr":
            return single
        return v.b.pure(f"python.repr.{name_of(single.type)}", single, to=STR)

    return v.typed(v.each(item, show), STR)


def formatted(v: Values, item: Item, conversion: str | None, specification: Value | None) -> Value:
    if conversion:
        item = shown(v, _CONVERSIONS[conversion], item)
    if specification is None or (isinstance(specification, Const) and not specification.value):
        return shown(v, "format", item)
    return v.outside("format", item, specification, to=STR, reads=True)


def percent_formatted(v: Values, template: str, given: Single) -> Value | None:
    if is_unknown(given):  # It may be a tuple.
        return None
    items = given.items if isinstance(given, Tuple) else (given,)
    parts = re.split(r"%(.?)", template, flags=re.DOTALL)
    letters = [each for each in parts[1::2] if each != "%"]
    if len(letters) != len(items) or not all(
        letter in ("s", "r") or (letter == "d" and has_type(item, INTEGER))
        for letter, item in zip(letters, items, strict=True)
    ):
        return None
    pieces: list[Value] = []
    remaining = iter(items)
    for index, part in enumerate(parts):
        is_literal = index % 2 == 0 or part == "%"
        how = "repr" if part == "r" else "str"
        pieces.append(text(part) if is_literal else shown(v, how, next(remaining)))
    return joined(v, pieces)


def brace_formatted(
    v: Values, template: str, args: Sequence[Item], keywords: Mapping[str, Item]
) -> Value | None:
    try:
        parts = list(Formatter().parse(template))
    except ValueError:
        return None
    known = {**keywords, **{str(index): each for index, each in enumerate(args)}}
    names = [name for _, name, _, _ in parts if name is not None]
    if not any(names):
        names = [str(index) for index in range(len(names))]
    if not all(name in known and (name.isidentifier() or name.isdigit()) for name in names) or any(
        "{" in (specification or "") or conversion not in (None, *_CONVERSIONS)
        for _, _, specification, conversion in parts
    ):
        return None
    pieces: list[Value] = []
    remaining = iter(names)
    for literal, name, specification, conversion in parts:
        pieces.append(text(literal))
        if name is not None:
            item = known[next(remaining)]
            pieces.append(formatted(v, item, conversion, text(specification or "")))
    return joined(v, pieces)


def method_of_str(v: Values, owner: Value, name: str, args: Sequence[Item]) -> Item | None:
    strings = [each for each in args if has_type(each, STR)]
    if name in STR_METHODS and len(strings) == len(args) and len(args) in STR_METHODS[name][1]:
        kind = next(kind for kind, own in SCALARS.items() if own is STR_METHODS[name][0])
        return v.b.pure(f"python.str.{name}{len(args)}", owner, *strings, to=kind)
    if len(args) != 1:
        return None
    given = args[0]
    if name == "join" and is_list(given) and element_of(given) == STR:
        return _join(v, owner, given)
    if name in ("startswith", "endswith") and len(options_of(given)) == 1:
        choices = given.items if isinstance(given, Tuple) else (given,)
        affixes = [each for each in choices if has_type(each, STR)]
        if len(affixes) == len(choices):
            tests = [_has_affix(v, owner, each, name == "startswith") for each in affixes]
            return reduce(lambda either, test: v.b.let("or", either, test), [FALSE, *tests])
    return None


def _has_affix(v: Values, whole: Value, affix: Value, is_prefix: bool) -> Value:
    length, size = v.length(whole), v.length(affix)
    span = (integer(0), size) if is_prefix else (v.b.let("sub", length, size), length)
    fits = v.b.let("le", size, length)
    return v.b.both(fits, lambda: v.b.let("eq", v.b.let("slice", whole, *span), affix))


def _join(v: Values, separator: Value, array: Value) -> Value:
    whole = v.b.let("copy", text(""))

    def add(index: Value) -> None:
        is_first = v.b.let("eq", index, integer(0))
        before = v.b.choose(is_first, lambda: text(""), lambda: separator)
        v.b.assign(whole, joined(v, [whole, before, v.typed(at(v, array, index), STR)]))

    count_up(v, integer(0), v.length(array), add)
    return whole
