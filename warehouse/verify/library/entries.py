"""What the library knows of one function."""

from collections.abc import Callable
from typing import NamedTuple


class PureFunction(NamedTuple):
    # From bools, ints, floats and strs to one of them. The interpreter wraps or rounds the result
    # to its target's type, and gives up on the input at an ArithmeticError or a ValueError.
    compute: Callable[..., bool | int | float | str]
    is_exact: bool = True  # Or else platforms may round its result differently.
