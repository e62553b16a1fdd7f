"""Floats in two encodings. In both, equal terms are one value: NaN is NaN, and -0 is not 0."""

import math
import struct
from functools import partial

import z3

from warehouse.verify.ir.types import Float, Int
from warehouse.verify.solver import integers
from warehouse.verify.solver.terms import (
    TRUE,
    Precision,
    Sort,
    Term,
    Theory,
    all_of,
    both,
    choice,
    either,
    folded,
    implies,
    is_number,
    negation,
    same,
)

_FORMATS = {32: ("<f", "<I"), 64: ("<d", "<Q")}
_NEAREST = z3.RNE()
_ROUNDINGS = {
    "trunc": z3.RTZ(),
    "floor": z3.RTN(),
    "ceil": z3.RTP(),
    "rint": _NEAREST,
    "round": z3.RNA(),
}
_ANY_BOUNDED = Int(129)


class Exact:
    """Z3's floating point, which is slow on more than a few operations."""

    def __init__(self, theory: Theory, kind: Float) -> None:
        self._theory, self._kind = theory, kind
        self.sort: Sort = z3.Float32() if kind.bits == 32 else z3.Float64()

    def constant(self, value: float) -> Term:
        double = z3.fpBVToFP(z3.BitVecVal(_bits(value, 64), 64), z3.Float64())
        return z3.simplify(z3.fpFPToFP(_NEAREST, double, self.sort))

    def value_of(self, term: Term) -> float | None:
        if not isinstance(term, z3.FPNumRef):
            return None
        if term.isNaN():
            return math.nan
        return _from_bits(z3.simplify(z3.fpToIEEEBV(term)).as_long(), self._kind.bits)

    def admit(self, term: Term) -> Term:
        return term

    def compare(self, op: str, left: Term, right: Term) -> Term:
        test = {"eq": z3.fpEQ, "lt": z3.fpLT, "le": z3.fpLEQ}[op]
        return self._folded(test(left, right), left, right)

    def negate(self, term: Term) -> Term:
        return self._folded(z3.fpNeg(term), term)

    def arithmetic(self, op: str, left: Term, right: Term) -> Term:
        compute = {"add": z3.fpAdd, "sub": z3.fpSub, "mul": z3.fpMul, "div": z3.fpDiv}[op]
        if op in ("add", "mul") and left.get_id() > right.get_id():
            left, right = right, left
        return self._folded(compute(_NEAREST, left, right), left, right)

    def function(self, name: str, term: Term) -> Term | None:
        if name in _ROUNDINGS:
            return z3.fpRoundToIntegral(_ROUNDINGS[name], term)
        if name == "sqrt":
            return z3.fpSqrt(_NEAREST, term)
        return z3.fpAbs(term) if name == "abs" else None

    def from_float(self, term: Term, kind: Float) -> Term:
        return z3.fpFPToFP(_NEAREST, term, self.sort)

    def from_integer(self, term: Term, kind: Int) -> Term:
        if kind.bits is None:
            if is_number(term) and abs(term.as_long()) < 1 << 128:
                return self.from_integer(integers.convert(term, kind, _ANY_BOUNDED), _ANY_BOUNDED)
            return self._theory.apply("float of an integer", self.sort, term)
        convert = z3.fpSignedToFP if kind.signed else z3.fpUnsignedToFP
        return folded(convert(_NEAREST, term, self.sort), term)

    def to_integer(self, term: Term, to: Int) -> Term:
        if to.bits is None:
            return self._theory.apply("integer of a float", z3.IntSort(), term)
        return (z3.fpToSBV if to.signed else z3.fpToUBV)(z3.RTZ(), term, integers.sort_of(to))

    def _folded(self, term: Term, *operands: Term) -> Term:
        return z3.simplify(term) if all(isinstance(x, z3.FPNumRef) for x in operands) else term


class Ranked:
    """A float is its place among all floats: 0 is 0, -0 is -1, and NaN comes after infinity.

    So comparisons and signs are exact and cheap. Arithmetic is uninterpreted, but for a few laws.
    """

    def __init__(self, theory: Theory, kind: Float) -> None:
        self._theory, self._kind, self._exact = theory, kind, Exact(theory, kind)
        self.sort: Sort = z3.IntSort()
        self._infinity = _bits(math.inf, kind.bits)
        self._nan = z3.IntVal(self._infinity + 1)
        self._zero, self._minus_zero = z3.IntVal(0), z3.IntVal(-1)
        self._negated: dict[int, tuple[Term, Term]] = {}  # A term's id: it, and what it negates.
        self._admitted: dict[int, Term] = {}

    def constant(self, value: float) -> Term:
        if math.isnan(value):
            return self._nan
        size = _bits(abs(value), self._kind.bits)
        return z3.IntVal(size if math.copysign(1, value) > 0 else ~size)

    def value_of(self, term: Term) -> float | None:
        if not is_number(term):
            return None
        rank = term.as_long()
        if max(rank, ~rank) > self._infinity:
            return math.nan
        return math.copysign(_from_bits(max(rank, ~rank), self._kind.bits), rank)

    def admit(self, term: Term) -> Term:
        if term.get_id() not in self._admitted:
            self._admitted[term.get_id()] = term
            self._theory.know(term >= ~self._infinity, term <= self._nan)
        return term

    def compare(self, op: str, left: Term, right: Term) -> Term:
        if op == "eq":
            are_zeros = both(self._is_zero(left), self._is_zero(right))
            return either(both(same(left, right), negation(self._is_nan(left))), are_zeros)
        are_ordered = negation(either(self._is_nan(left), self._is_nan(right)))
        if op == "lt":
            return both(are_ordered, negation(self._at_most(right, left)))
        return both(are_ordered, self._at_most(left, right))

    def negate(self, term: Term) -> Term:
        if term.get_id() in self._negated:
            return self._negated[term.get_id()][1]
        result = choice(self._is_nan(term), term, folded(-1 - term, term))
        if not is_number(result):
            self._negated[result.get_id()] = (result, term)
        return result

    def arithmetic(self, op: str, left: Term, right: Term) -> Term:
        first, second = self.value_of(left), self.value_of(right)
        if first is not None and second is not None:
            exact = self._exact
            return self._rank(exact.arithmetic(op, exact.constant(first), exact.constant(second)))
        if op in ("add", "sub"):
            return self._sum(left, right if op == "add" else self.negate(right))
        (left, flips), (right, flips_again) = self._unsigned(left), self._unsigned(right)
        result = (self._product if op == "mul" else self._quotient)(left, right)
        return result if flips == flips_again else self.negate(result)

    def function(self, name: str, term: Term) -> Term | None:
        if name != "abs":
            return None
        term, _ = self._unsigned(term)
        return choice(term >= 0, term, -1 - term)

    def from_float(self, term: Term, kind: Float) -> Term:
        result = self.admit(self._theory.apply(("resize", self._kind), self.sort, term))
        was_nan = term == _bits(math.inf, kind.bits) + 1
        self._theory.know(self._is_nan(result) == was_nan, (result >= 0) == (term >= 0))
        if kind.bits < self._kind.bits:
            self._theory.know(self._theory.apply(("resize", kind), self.sort, result) == term)
        return result

    def from_integer(self, term: Term, kind: Int) -> Term:
        if is_number(term) and abs(integers.value_of(term, kind)) < 1 << 128:
            return self._rank(self._exact.from_integer(term, kind))
        if kind.bits:
            term = integers.convert(term, kind, _ANY_BOUNDED)
        result = self.admit(self._theory.apply(("float", self._kind), self.sort, term))
        self._theory.know(
            result != self._nan, (result == 0) == (term == 0), (result < -1) == (term < 0)
        )
        self._theory.know(result != -1)
        return result

    def to_integer(self, term: Term, to: Int) -> Term:
        return self._theory.apply(("integer", self._kind, to), integers.sort_of(to), term)

    def _sum(self, left: Term, right: Term) -> Term:
        for term, other in ((left, right), (right, left)):
            if other.eq(self._minus_zero):
                return term
            if other.eq(self._zero):
                return choice(same(term, self._minus_zero), other, term)
        return self._result("add", left, right)

    def _product(self, left: Term, right: Term) -> Term:
        for term, other in ((left, right), (right, left)):
            if self.value_of(other) == 1:
                return term
            if self.value_of(other) == 2:
                return self._sum(term, term)
        result = self._result("mul", left, right)
        if left.eq(right):
            self._theory.know(result >= 0)
        return result

    def _quotient(self, left: Term, right: Term) -> Term:
        divisor = self.value_of(right)
        if divisor and math.frexp(divisor)[0] == 0.5 and 2**-100 < divisor < 2**100:
            return self._product(left, self.constant(1 / divisor))  # Which is exact.
        return self._result("div", left, right)

    def _result(self, op: str, left: Term, right: Term) -> Term:
        apply = self._theory.apply if op == "div" else self._theory.commuting
        result = apply((op, self._kind), self.sort, left, right)
        if result.get_id() not in self._admitted:
            takes_nan = either(self._is_nan(left), self._is_nan(right))
            self._theory.know(implies(takes_nan, self._is_nan(result)))
            self._theory.float_operations += 1
            if self._theory.is_exact(Precision.INTEGERS):
                laws = self._sum_laws if op == "add" else partial(self._product_laws, op)
                self._theory.know(either(takes_nan, laws(left, right, result)))
        return self.admit(result)

    def _sum_laws(self, left: Term, right: Term, result: Term) -> Term:
        """Of operands that are not NaN. A sum never underflows to 0, so its sign is exact."""
        cancel, are_zeros = left == -1 - right, both(self._is_zero(left), self._is_zero(right))
        laws = [
            self._is_nan(result) == both(cancel, self._is_infinite(left)),
            self._is_zero(result)
            == either(are_zeros, both(cancel, negation(self._is_infinite(left)))),
            (result < 0) == (left + right < -1),
        ]
        for term, other in ((left, right), (right, left)):
            laws.append(implies(other >= -1, result >= term))
            laws.append(implies(both(other <= 0, term != -1, result != self._nan), result <= term))
        return all_of(laws)

    def _product_laws(self, op: str, left: Term, right: Term, result: Term) -> Term:
        shrinks, grows = self._is_zero(right), self._is_infinite(right)
        if op == "div":
            shrinks, grows = grows, shrinks
        is_zero, is_infinite = (
            either(self._is_zero(left), shrinks),
            either(self._is_infinite(left), grows),
        )
        one = self.constant(1)
        laws = both(
            (result < 0) == ((left < 0) != (right < 0)),
            implies(is_zero, self._is_zero(result)),
            implies(is_infinite, self._is_infinite(result)),
            implies(right == one, result == left),
            implies(left == one, result == right) if op == "mul" else TRUE,
        )
        is_nan = both(is_zero, is_infinite)
        return both(self._is_nan(result) == is_nan, either(is_nan, laws))

    def _unsigned(self, term: Term) -> tuple[Term, bool]:
        is_negated = term.get_id() in self._negated or (is_number(term) and term.as_long() < 0)
        return (self.negate(term) if is_negated else term), is_negated

    def _rank(self, exact: Term) -> Term:
        value = self._exact.value_of(exact)
        assert value is not None
        return self.constant(value)

    def _at_most(self, left: Term, right: Term) -> Term:
        are_zeros = both(same(left, self._zero), same(right, self._minus_zero))
        return either(folded(left <= right, left, right), are_zeros)

    def _is_nan(self, term: Term) -> Term:
        return same(term, self._nan)

    def _is_infinite(self, term: Term) -> Term:
        return either(term == self._infinity, term == ~self._infinity)

    def _is_zero(self, term: Term) -> Term:
        return either(same(term, self._zero), same(term, self._minus_zero))


def _bits(value: float, width: int) -> int:
    as_float, as_integer = _FORMATS[width]
    try:
        packed = struct.pack(as_float, value)
    except OverflowError:
        packed = struct.pack(as_float, math.copysign(math.inf, value))
    return int(struct.unpack(as_integer, packed)[0])


def _from_bits(bits: int, width: int) -> float:
    as_float, as_integer = _FORMATS[width]
    return float(struct.unpack(as_float, struct.pack(as_integer, bits))[0])
