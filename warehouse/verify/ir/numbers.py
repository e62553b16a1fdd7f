"""A language's rules for numbers, as data, and the guarded operations that they give."""

from dataclasses import dataclass
from typing import Literal, cast

from warehouse.verify.ir.builder import Builder, UnsupportedError
from warehouse.verify.ir.code import Const, Op, Raise, Undefined, Value
from warehouse.verify.ir.types import Float, Int

Failure = Raise | Undefined

_OPS: dict[str, Op] = {"+": "add", "-": "sub", "*": "mul", "&": "and", "|": "or", "^": "xor"}


@dataclass(frozen=True, slots=True, kw_only=True)
class NumberRules:
    """Where a failure may be None, the result wraps or follows IEEE 754."""

    signed_overflow: Failure | None = None
    unsigned_overflow: Failure | None = None
    division: Literal["truncate", "floor"] = "truncate"
    division_by_zero: Failure
    least_by_minus_one: Failure | None = None
    float_division_by_zero: Failure | None = None
    negative_shift: Failure | None = None  # None treats it as a wide one.
    wide_shift: Failure | Literal["mask", "shift out"] = "mask"
    signed_left_shift_overflow: Failure | None = None  # Of a negative number too.
    float_outside_int: Failure | Literal["saturate"] = "saturate"  # Saturating takes NaN to 0.


class Numbers:
    """Operands have one type, apart from a shift's count: promoting them is the lowering's job."""

    def __init__(self, builder: Builder, rules: NumberRules) -> None:
        self._b, self._rules = builder, rules

    def binary(self, operator: str, left: Value, right: Value) -> Value:
        if operator in ("<<", ">>") and isinstance(left.type, Int) and isinstance(right.type, Int):
            return self._shift(operator, left, right)
        if left.type != right.type:
            raise UnsupportedError(f"`{operator}` on values of two types")
        if operator in ("==", "!=", "<", "<=", ">", ">="):
            return self._compare(operator, left, right)
        if isinstance(left.type, Float) and operator in ("+", "-", "*", "/"):
            return self._of_floats(operator, left, right)
        if isinstance(left.type, Int) and operator in ("/", "%"):
            return self._divide(operator, left, right)
        if not isinstance(left.type, Int) or operator not in _OPS:
            raise UnsupportedError(f"`{operator}` on such values")
        op, rules = _OPS[operator], self._rules
        overflow = rules.signed_overflow if left.type.signed else rules.unsigned_overflow
        if overflow and left.type.bits and op in ("add", "sub", "mul"):
            self._b.fail_if(self._b.let(cast(Op, f"{op}_overflows"), left, right), overflow)
        return self._b.let(op, left, right)

    def negate(self, value: Value) -> Value:
        if isinstance(value.type, Float):
            return self._b.let("neg", value)
        return self.binary("-", Const(0, value.type), value)

    def convert(self, value: Value, to: Int | Float) -> Value:
        if value.type == to:
            return value
        if isinstance(value.type, Float) and isinstance(to, Int):
            return self._truncate(value, to)
        return self._b.let("convert", value, to=to)

    def _compare(self, operator: str, left: Value, right: Value) -> Value:
        if operator in ("==", "!="):
            equal = self._b.let("eq", left, right)
            return equal if operator == "==" else self._b.let("not", equal)
        operands = (left, right) if "<" in operator else (right, left)
        return self._b.let("le" if "=" in operator else "lt", *operands)

    def _of_floats(self, operator: str, left: Value, right: Value) -> Value:
        if operator == "/" and (failure := self._rules.float_division_by_zero):
            self._b.fail_if(self._b.let("eq", right, Const(0.0, right.type)), failure)
        return self._b.let(_OPS.get(operator, "div"), left, right)

    def _divide(self, operator: str, left: Value, right: Value) -> Value:
        b, rules, kind = self._b, self._rules, cast(Int, left.type)
        b.fail_if(b.let("eq", right, Const(0, kind)), rules.division_by_zero)
        if rules.least_by_minus_one and kind.bits and kind.signed:
            is_least = b.let("eq", left, Const(kind.least, kind))
            overflows = b.let("and", is_least, b.let("eq", right, Const(-1, kind)))
            b.fail_if(overflows, rules.least_by_minus_one)
        if rules.division == "floor":
            return b.let("floor_div" if operator == "/" else "mod", left, right)
        return b.let("quot" if operator == "/" else "rem", left, right)

    def _shift(self, operator: str, value: Value, count: Value) -> Value:
        b, rules, kind = self._b, self._rules, cast(Int, value.type)
        op: Op = "shl" if operator == "<<" else "shr"
        is_negative = b.let("lt", count, Const(0, count.type))
        if rules.negative_shift:
            b.fail_if(is_negative, rules.negative_shift)
        narrowed = self.convert(count, kind)
        if kind.bits is None:
            return b.let(op, value, narrowed)
        last = Const(kind.bits - 1, kind)
        if rules.wide_shift == "mask":
            return b.let(op, value, b.let("and", narrowed, last))
        is_wide = b.let("or", is_negative, b.let("lt", Const(kind.bits - 1, count.type), count))
        if rules.wide_shift == "shift out":
            return b.choose(
                is_wide,
                lambda: b.let(op, b.let(op, value, last), Const(1, kind)),
                lambda: b.let(op, value, narrowed),
            )
        b.fail_if(is_wide, rules.wide_shift)
        if op == "shl" and kind.signed and (failure := rules.signed_left_shift_overflow):
            most = b.let("shr", Const(kind.greatest, kind), narrowed)
            is_outside = b.let("or", b.let("lt", value, Const(0, kind)), b.let("lt", most, value))
            b.fail_if(is_outside, failure)
        return b.let(op, value, narrowed)

    def _truncate(self, value: Value, to: Int) -> Value:
        b, outside = self._b, self._rules.float_outside_int
        if to.bits is None:
            raise UnsupportedError("a float made an unbounded integer")
        whole = b.pure("trunc", value)
        # Both limits are 0 or a power of two, so every Float holds them exactly.
        is_low = b.let("lt", whole, Const(float(to.least), value.type))
        is_high = b.let("le", Const(float(to.greatest + 1), value.type), whole)
        is_nan = b.let("not", b.let("eq", value, value))
        if outside != "saturate":
            b.fail_if(b.let("or", is_nan, b.let("or", is_low, is_high)), outside)
            return b.let("convert", value, to=to)
        result = b.let("copy", Const(0, to))
        b.when(is_low, lambda: b.assign(result, Const(to.least, to)))
        b.when(is_high, lambda: b.assign(result, Const(to.greatest, to)))
        fits = b.let("not", b.let("or", is_nan, b.let("or", is_low, is_high)))
        b.when(fits, lambda: b.assign(result, b.let("convert", value, to=to)))
        return result
