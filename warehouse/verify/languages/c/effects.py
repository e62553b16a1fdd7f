"""What code reads and writes, to tell when an order that C leaves open could matter."""

from collections.abc import Iterable
from itertools import permutations
from typing import Literal, NamedTuple

from warehouse.verify.ir.builder import UnsupportedError

ANYTHING = "*"  # All but local variables.


class Effect(NamedTuple):
    mode: Literal["read", "write", "throw"]
    key: str = ANYTHING  # Places with different keys are apart.
    is_local: bool = False
    is_own: bool = False  # Of a local array, which no caller of its function can see.
    is_finished: bool = False  # Inside a call, so done before the call's result is used.


def require_any_order(operands: Iterable[set[Effect]]) -> None:
    for one, other in permutations(operands, 2):
        if any(_clash(x, y) for x in one if x.mode != "read" for y in other):
            raise UnsupportedError("operands whose order of evaluation is unspecified and matters")


def _clash(change: Effect, other: Effect) -> bool:
    if "throw" in (change.mode, other.mode):
        return other.mode != "read"
    if change.is_local or other.is_local:
        return change.key == other.key
    return change.key == other.key or ANYTHING in (change.key, other.key)
