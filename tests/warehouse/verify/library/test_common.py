import ctypes
import ctypes.util
import math
from itertools import product

import pytest

from warehouse.verify.library import lookup
from warehouse.verify.library.common import FUNCTIONS

SIZES = (0.0, 0.49999999999999994, 0.5, 1.0, 2.0, 2.5, 3.0, 1000.0, 2.0**52 + 1, 1e308, math.inf)
VALUES = (*SIZES, *(-each for each in SIZES), math.nan)


def test_each_function_gives_what_the_c_library_gives():
    libm = ctypes.CDLL(ctypes.util.find_library("m"))
    for name, function in FUNCTIONS.items():
        arity = 2 if name in ("fmod", "copysign", "atan2", "hypot", "pow") else 1
        real = getattr(libm, {"abs": "fabs"}.get(name, name))
        real.restype, real.argtypes = ctypes.c_double, [ctypes.c_double] * arity
        for args in product(VALUES, repeat=arity):
            ours, theirs = function.compute(*args), real(*args)
            is_near = not function.is_exact and theirs and ours == pytest.approx(theirs, rel=1e-15)
            assert repr(ours) == repr(theirs) or is_near, (name, args)


@pytest.mark.parametrize("name", ["nothing", "nowhere.sqrt", ".", "entries.x", "a/b.c"])
def test_an_unknown_name_has_no_implementation(name):
    assert lookup(name) is None
