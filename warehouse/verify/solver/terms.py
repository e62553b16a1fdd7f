"""Z3's terms, folded as they are built, and the facts that hold of them."""

from collections.abc import Iterable
from enum import IntEnum
from itertools import count
from typing import Any

import z3

Term = Any
Sort = Any

TRUE, FALSE = z3.BoolVal(True), z3.BoolVal(False)
NULL = z3.IntVal(0)


class Precision(IntEnum):
    """What is not exact is uninterpreted: a proof still holds, but a model may be spurious."""

    LINEAR = 0
    INTEGERS = 1  # Products and quotients of integers too, and more laws of floats.
    FLOATS = 2  # And IEEE 754 arithmetic.


class Theory:
    """The symbols that both versions share."""

    def __init__(self, precision: Precision) -> None:
        self.precision = precision
        self.wanted: set[Precision] = set()  # Those at which some term would be more exact.
        self.float_operations = 0
        self.lengths: dict[int, Term] = {}  # Of arrays and texts, by id.
        self._facts: dict[int, Term] = {}
        self._functions: dict[tuple[object, ...], Term] = {}
        self._numbers = count()

    @property
    def facts(self) -> list[Term]:
        return list(self._facts.values())

    def know(self, *facts: Term) -> None:
        """Each must hold on every input and every path, or it would hide some from the proof."""
        self._facts.update((fact.get_id(), fact) for fact in facts)

    def is_exact(self, needed: Precision) -> bool:
        if self.precision < needed:
            self.wanted.add(needed)
        return self.precision >= needed

    def fresh(self, sort: Sort) -> Term:
        return z3.Const(f"v{next(self._numbers)}", sort)

    def apply(self, name: object, sort: Sort, *args: Term) -> Term:
        """An uninterpreted function. Equal names, of any hashable kind, are one function."""
        sorts = [*(arg.sort() for arg in args), sort]
        key = (name, *(each.get_id() for each in sorts))
        if key not in self._functions:
            self._functions[key] = z3.Function(f"f{next(self._numbers)}", *sorts)
        return self._functions[key](*args)

    def commuting(self, name: object, sort: Sort, left: Term, right: Term) -> Term:
        left, right = sorted((left, right), key=lambda term: term.get_id())
        result = self.apply(name, sort, left, right)
        self.know(result == self.apply(name, sort, right, left))
        return result


def is_number(term: Term) -> bool:
    return isinstance(term, z3.IntNumRef | z3.BitVecNumRef)


def folded(term: Term, *operands: Term) -> Term:
    return z3.simplify(term) if all(map(is_number, operands)) else term


def truth(value: bool) -> Term:
    return TRUE if value else FALSE


def negation(term: Term) -> Term:
    if term.eq(TRUE) or term.eq(FALSE):
        return truth(term.eq(FALSE))
    return term.arg(0) if z3.is_not(term) else z3.Not(term)


def all_of(terms: Iterable[Term]) -> Term:
    return _joined(terms, z3.Z3_mk_and, TRUE, FALSE)


def any_of(terms: Iterable[Term]) -> Term:
    return _joined(terms, z3.Z3_mk_or, FALSE, TRUE)


def both(*terms: Term) -> Term:
    return all_of(terms)


def either(*terms: Term) -> Term:
    return any_of(terms)


def implies(premise: Term, conclusion: Term) -> Term:
    return either(negation(premise), conclusion)


def same(left: Term, right: Term) -> Term:
    return TRUE if left.eq(right) else folded(left == right, left, right)


def choice(condition: Term, then: Term, otherwise: Term) -> Term:
    if then.eq(otherwise) or condition.eq(TRUE):
        return then
    if condition.eq(FALSE):
        return otherwise
    if z3.is_not(condition):  # So that an inverted branch gives the very same term.
        return choice(condition.arg(0), otherwise, then)
    if then.eq(TRUE) or then.eq(FALSE):
        on = then.eq(TRUE)
        return either(condition, otherwise) if on else both(negation(condition), otherwise)
    if otherwise.eq(FALSE):
        return both(condition, then)
    return z3.If(condition, then, otherwise)


def select(array: Term, index: Term) -> Term:
    while z3.is_store(array):
        is_here = same(array.arg(1), index)
        if is_here.eq(TRUE):
            return array.arg(2)
        if not is_here.eq(FALSE):
            break
        array = array.arg(0)
    return array.arg(0) if z3.is_K(array) else z3.Select(array, index)


def store(array: Term, index: Term, value: Term) -> Term:
    if z3.is_store(array) and array.arg(1).eq(index):
        array = array.arg(0)
    return z3.Store(array, index, value)


def _joined(terms: Iterable[Term], make: Any, neutral: Term, decisive: Term) -> Term:
    """Through Z3's C interface, since `z3.And` spends most of its time checking sorts."""
    kept = {term.get_id(): term for term in terms}
    if decisive.get_id() in kept:
        return decisive
    kept.pop(neutral.get_id(), None)
    if len(kept) < 2:
        return next(iter(kept.values()), neutral)
    operands = (z3.Ast * len(kept))(*(term.as_ast() for term in kept.values()))
    return z3.BoolRef(make(neutral.ctx_ref(), len(kept), operands), neutral.ctx)
