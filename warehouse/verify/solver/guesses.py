"""Relations that often hold between two loops. None is believed until it is proved."""

from collections.abc import Callable, Iterator
from itertools import combinations, product
from typing import NamedTuple

import z3

from warehouse.verify.ir.code import Var
from warehouse.verify.ir.types import Int, Nullable
from warehouse.verify.solver import integers, terms
from warehouse.verify.solver.layout import SHARED, Part
from warehouse.verify.solver.rounds import Round
from warehouse.verify.solver.states import Slot
from warehouse.verify.solver.terms import FALSE, NULL, Term


class Guess(NamedTuple):
    """One relation, said of each of the states in a Round."""

    first: Term
    top: Term
    next: Term


class _Changing(NamedTuple):
    slot: Slot
    first: Term
    top: Term
    next: Term


def guesses(old: Round, new: Round, *, is_thorough: bool) -> list[Guess]:
    olds, news = _changing(old), _changing(new)
    found = [_guess(terms.same, a, b) for a, b in product(olds, news) if _are_alike(a.slot, b.slot)]
    for loop, changing in ((old, olds), (new, news)):
        found += (guess for each in changing for guess in _bounds(each, loop, is_thorough))
    if is_thorough:
        found += (guess for a, b in combinations([*olds, *news], 2) for guess in _lines(a, b))
    return list({x.top.get_id(): x for x in found if not x.first.eq(FALSE)}.values())


def _changing(loop: Round) -> list[_Changing]:
    return [_Changing(x, loop.first[x], loop.top[x], loop.next[x]) for x in loop.first]


def _guess(relation: Callable[..., Term], *about: _Changing) -> Guess:
    return Guess(*(relation(*(getattr(x, when) for x in about)) for when in Guess._fields))


def _are_alike(one: Slot, other: Slot) -> bool:
    if isinstance(one, Var) and isinstance(other, Var):
        return one.type == other.type
    if (
        isinstance(one, Part)
        and isinstance(other, Part)
        and SHARED not in (one.region, other.region)
    ):
        return one._replace(region=other.region) == other
    return one == other


def _bounds(each: _Changing, loop: Round, is_thorough: bool) -> Iterator[Guess]:
    if is_thorough or not isinstance(each.slot, Var):
        yield _guess(lambda x: terms.same(x, each.first), each)
    if isinstance(each.slot, Part) and each.slot.holds == "count":
        yield _guess(lambda x: x >= each.first, each)
    if not isinstance(each.slot, Var):
        return
    kind = each.slot.type
    if isinstance(kind, Nullable):
        yield _guess(lambda x: x != NULL, each)
    if not isinstance(kind, Int) or not (is_thorough or _stride(each)):
        return
    limits = [each.first, integers.number(0, kind)]
    limits += [limit.term for limit in loop.limits if is_thorough and limit.type == kind]
    for limit in limits:
        yield Guess(*(integers.at_most(limit, x, kind) for x in each[1:]))
        yield Guess(*(integers.at_most(x, limit, kind) for x in each[1:]))


def _lines(one: _Changing, other: _Changing) -> Iterator[Guess]:
    """That two integers move together, against each other, or each by its own stride."""
    if not (isinstance(one.slot, Var) and isinstance(other.slot, Var)):
        return
    kind, its = one.slot.type, other.slot.type
    if not (isinstance(kind, Int) and isinstance(its, Int)):
        return
    if kind != its:
        yield _guess(lambda x, y: x == integers.convert(y, its, kind), one, other)
        yield _guess(lambda x, y: y == integers.convert(x, kind, its), one, other)
        return
    for p, q in {(1, 1), (1, -1), (_stride(one) or 1, _stride(other) or 1)}:
        moved = zip(one[1:], other[1:], strict=True)
        yield Guess(*(z3.simplify(q * (x - one.first) == p * (y - other.first)) for x, y in moved))


def _stride(each: _Changing) -> int | None:
    assert isinstance(each.slot, Var) and isinstance(each.slot.type, Int)
    step = z3.simplify(each.next - each.top)
    return integers.value_of(step, Int(each.slot.type.bits)) if terms.is_number(step) else None
