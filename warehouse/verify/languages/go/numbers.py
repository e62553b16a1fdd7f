"""Go's rules for numbers, and its run-time panics."""

from warehouse.verify.ir.code import Raise, Undefined
from warehouse.verify.ir.numbers import NumberRules

NIL_POINTER = Raise(("panic: nil pointer dereference",))
OUT_OF_RANGE = Raise(("panic: out of range",))

RULES = NumberRules(
    division_by_zero=Raise(("panic: integer divide by zero",)),
    negative_shift=Raise(("panic: negative shift amount",)),
    wide_shift="shift out",
    float_outside_int=Undefined("a float that does not fit the integer it is converted to"),
)
