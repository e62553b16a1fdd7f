"""Bounded integers as bit-vectors, and unbounded ones as Z3's own."""

import operator
from collections.abc import Callable

import z3

from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.types import Int
from warehouse.verify.solver.terms import (
    TRUE,
    Precision,
    Sort,
    Term,
    Theory,
    both,
    choice,
    folded,
    implies,
    is_number,
    negation,
    same,
)

DIVISIONS = ("quot", "rem", "floor_div", "mod")
_PLAIN: dict[str, Callable[[Term, Term], Term]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": operator.lshift,
    "shr": operator.rshift,
}
_WIDEST_FOLDED_SHIFT = 4096


def sort_of(kind: Int) -> Sort:
    return z3.BitVecSort(kind.bits) if kind.bits else z3.IntSort()


def number(value: int, kind: Int) -> Term:
    return z3.BitVecVal(value, kind.bits) if kind.bits else z3.IntVal(value)


def value_of(term: Term, kind: Int) -> int:
    return kind.wrap(term.as_long())


def less(left: Term, right: Term, kind: Int) -> Term:
    return negation(at_most(right, left, kind))


def at_most(left: Term, right: Term, kind: Int) -> Term:
    if left.eq(right):
        return TRUE
    return folded(left <= right if kind.signed else z3.ULE(left, right), left, right)


def is_natural(term: Term, kind: Int) -> Term:
    return at_most(number(0, kind), term, kind) if kind.signed else TRUE


def convert(term: Term, kind: Int, to: Int) -> Term:
    if kind.bits == to.bits:
        return term
    if is_number(term):
        return number(value_of(term, kind), to)
    if kind.bits is None:
        return z3.Int2BV(term, to.bits)
    if to.bits is None:
        return z3.BV2Int(term, kind.signed)
    if to.bits < kind.bits:
        return z3.Extract(to.bits - 1, 0, term)
    return (z3.SignExt if kind.signed else z3.ZeroExt)(to.bits - kind.bits, term)


def unary(op: str, term: Term, kind: Int) -> Term:
    negative = folded(-term, term)
    if op == "abs":
        return choice(is_natural(term, kind), term, negative)
    return negative if op == "neg" else folded(negative - 1, term)


def domain(op: str, right: Term, kind: Int) -> Term:
    if op in DIVISIONS:
        return negation(same(right, number(0, kind)))
    if op in ("shl", "shr"):
        is_narrow = less(right, number(kind.bits, kind), kind) if kind.bits else TRUE
        return both(is_natural(right, kind), is_narrow)
    return TRUE


def binary(theory: Theory, op: str, left: Term, right: Term, kind: Int) -> Term:
    if op in ("lt", "le"):
        return (less if op == "lt" else at_most)(left, right, kind)
    known = is_number(left) + is_number(right)
    is_product = op in ("mul", "mul_overflows") and not known
    if (is_product or (op in DIVISIONS and known < 2)) and not theory.is_exact(Precision.INTEGERS):
        sort = z3.BoolSort() if op == "mul_overflows" else left.sort()
        term = (theory.commuting if is_product else theory.apply)((op, kind), sort, left, right)
        if op in ("rem", "mod") and is_number(right) and value_of(right, kind) > 0:
            is_within = both(is_natural(term, kind), less(term, right, kind))
            theory.know(implies(is_natural(left, kind), is_within))
        return term
    if kind.bits is None and op not in ("add", "sub", "mul", *DIVISIONS):
        return _on_unbounded_bits(theory, op, left, right)
    return folded(_exactly(op, left, right, kind), left, right)


def _exactly(op: str, left: Term, right: Term, kind: Int) -> Term:
    if op in DIVISIONS:
        return _divide(op, left, right, kind)
    if op.endswith("_overflows"):
        return _overflows(op.removesuffix("_overflows"), left, right, kind)
    if op == "shr" and not kind.signed:
        return z3.LShR(left, right)
    if op not in _PLAIN:
        raise UnsupportedError(f"`{op}` on integers")
    return _PLAIN[op](left, right)


def _overflows(op: str, left: Term, right: Term, kind: Int) -> Term:
    assert kind.bits
    wide = Int(2 * kind.bits if op == "mul" else kind.bits + 1, kind.signed)
    exact = _PLAIN[op](convert(left, kind, wide), convert(right, kind, wide))
    return exact != convert(_PLAIN[op](left, right), kind, wide)


def _divide(op: str, left: Term, right: Term, kind: Int) -> Term:
    if kind.bits is None:  # Z3's remainder is never negative.
        floor = z3.If(right > 0, left / right, -left / -right)
        is_rounded = both(left % right != 0, (left < 0) != (right < 0))
        quotient = floor if op in ("floor_div", "mod") else z3.If(is_rounded, floor + 1, floor)
        return quotient if op in ("quot", "floor_div") else left - right * quotient
    if not kind.signed:
        return (z3.UDiv if op in ("quot", "floor_div") else z3.URem)(left, right)
    quotient, rest = left / right, z3.SRem(left, right)
    if op in ("quot", "rem"):
        return quotient if op == "quot" else rest
    is_rounded = both(rest != 0, (left < 0) != (right < 0))
    if op == "mod":
        return z3.If(is_rounded, rest + right, rest)
    return z3.If(is_rounded, quotient - 1, quotient)


def _on_unbounded_bits(theory: Theory, op: str, left: Term, right: Term) -> Term:
    if op not in _PLAIN:
        raise UnsupportedError(f"`{op}` on unbounded integers")
    if op in ("shl", "shr"):
        if not is_number(right) or not 0 <= right.as_long() <= _WIDEST_FOLDED_SHIFT:
            return theory.apply(op, z3.IntSort(), left, right)
        scale = 1 << right.as_long()
        return folded(left * scale if op == "shl" else left / scale, left)
    if is_number(left) and is_number(right):
        return z3.IntVal(_PLAIN[op](left.as_long(), right.as_long()))
    for term, mask in ((left, right), (right, left)):
        if op == "and" and is_number(mask) and _is_low_bits(mask.as_long()):
            return term % (mask.as_long() + 1)
    return theory.commuting(op, z3.IntSort(), left, right)


def _is_low_bits(mask: int) -> bool:
    return mask >= 0 and mask & (mask + 1) == 0
