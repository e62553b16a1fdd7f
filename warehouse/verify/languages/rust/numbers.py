"""Rust's rules for numbers in every build. A debug build adds its checks to these."""

from warehouse.verify.ir.code import Raise, Value
from warehouse.verify.ir.numbers import NumberRules

PANIC = Raise(("panic",))
RULES = NumberRules(division_by_zero=PANIC, least_by_minus_one=PANIC, wide_shift="mask")


def panic_with(message: Value) -> Raise:
    return Raise(PANIC.kinds, (message,))
