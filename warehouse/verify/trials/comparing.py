"""Whether two outcomes surely differ. What rests on unmodelled code never does."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from warehouse.verify.interpreter.outcomes import (
    Event,
    Fresh,
    Outcome,
    Scalar,
    Seen,
    Unknown,
    Write,
)
from warehouse.verify.ir.types import Array, Opaque
from warehouse.verify.trials.inputs import Place


class Gap(NamedTuple):
    """One thing that the two runs do differently."""

    events: int  # How many outside calls came before it.
    path: tuple[object, ...]  # "call", "ending", "value" or a Place, then the way into that.
    old: object
    new: object


def gaps(old: Outcome, new: Outcome) -> Iterator[Gap]:
    """Only up to where they part ways in unmodelled code, which may do anything."""
    if old.ending in ("gave up", "undefined") or new.ending == "gave up":
        return
    for at, (before, after) in enumerate(zip_longest(old.events, new.events)):
        if any(each and each.is_unmodelled for each in (before, after)):
            if not (before and after and _text_of(before) == _text_of(after)):
                return
        elif not after and new.ending == "undefined":
            yield Gap(at, ("ending",), old.ending, new.ending)
            return
        elif not (before and after and before.name == after.name):
            if not any(each and each.is_replaceable for each in (before, after)):
                yield Gap(at, ("call",), before and before.name, after and after.name)
            return
        elif before.variant != after.variant:
            yield from _between_variants(at, before.args, after.args)
            return
        else:
            yield from _in_values(at, ("call",), before.args, after.args)
            yield from _in_writes(at, ("call",), before.writes, after.writes)
            if before.raised and after.raised and before.raised != after.raised:
                return
    at = len(old.events)
    if (old.ending, old.detail) != (new.ending, new.detail):
        yield Gap(at, ("ending",), (old.ending, old.detail), (new.ending, new.detail))
        return
    yield from _in_values(at, ("value",), old.values, new.values)
    yield from _in_writes(at, (), old.writes, new.writes)


def _text_of(event: Event) -> str:
    return repr(event)  # Unlike ==, it tells 0.0 from -0.0 and takes a NaN as itself.


def _between_variants(at: int, old: tuple[Seen, ...], new: tuple[Seen, ...]) -> Iterator[Gap]:
    """The call itself may convert a number, or pack its arguments in an array."""
    if any(isinstance(each, Fresh) for each in old + new):
        return
    for gap in _in_values(at, ("call",), old, new):
        if len({x.type for x in (gap.old, gap.new) if isinstance(x, Scalar)}) < 2:
            yield gap


def _in_values(
    at: int, path: tuple[object, ...], old: tuple[Seen, ...], new: tuple[Seen, ...]
) -> Iterator[Gap]:
    if len(old) != len(new):
        yield Gap(at, path, len(old), len(new))
        return
    for position, pair in enumerate(zip(old, new, strict=True)):
        yield from _in_value(at, (*path, position), *pair)


def _in_writes(
    at: int, path: tuple[object, ...], old: dict[Place, Write], new: dict[Place, Write]
) -> Iterator[Gap]:
    for place, write in (old | new).items():
        before, after = (x[place].after if place in x else write.before for x in (old, new))
        yield from _in_value(at, (*path, place), before, after)


def _in_value(at: int, path: tuple[object, ...], old: Seen, new: Seen) -> Iterator[Gap]:
    match old, new:
        case (Unknown(), _) | (_, Unknown()):
            return
        case Scalar(), Scalar():
            is_typed = not any(isinstance(each.type, Opaque) for each in (old, new))
            if is_typed and (old.type != new.type or not is_identical(old.value, new.value)):
                yield Gap(at, path, old, new)
        case Fresh(), Fresh():
            is_sequence = isinstance(old.kind, Array | str)
            if _outline(old) != _outline(new) or (is_sequence and len(old.parts) != len(new.parts)):
                yield Gap(at, path, (old.kind, len(old.parts)), (new.kind, len(new.parts)))
                return
            for key in filter(new.parts.__contains__, old.parts):
                yield from _in_value(at, (*path, key), old.parts[key], new.parts[key])
        case _ if old != new:
            yield Gap(at, path, old, new)


def _outline(value: Fresh) -> object:
    return Array if isinstance(value.kind, Array) else value.kind  # Elements say their own types.


def is_identical(old: object, new: object) -> bool:
    return repr(old) == repr(new) if isinstance(old, float) else old == new
