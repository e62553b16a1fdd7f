"""The constants, functions and exceptions of the standard libraries that we know."""

import math
import sys

from warehouse.verify.ir.types import Int
from warehouse.verify.languages.c import types
from warehouse.verify.languages.c.numbers import promoted
from warehouse.verify.languages.c.types import DOUBLE, FLOAT, INT, NUMBERS, SIZE, Number

_LIMITED = {
    "CHAR": "char",
    "SCHAR": "signed char",
    "UCHAR": "unsigned char",
    "SHRT": "short",
    "USHRT": "unsigned short",
    "INT": "int",
    "UINT": "unsigned int",
    "LONG": "long",
    "ULONG": "unsigned long",
    "LLONG": "long long",
    "ULLONG": "unsigned long long",
}
_LIMITS = {
    **{prefix: NUMBERS[name] for prefix, name in _LIMITED.items()},
    **{name[:-2].upper(): kind for name, kind in types.STANDARD_TYPEDEFS.items() if "_t" in name},
}
CONSTANTS: dict[str, tuple[Number, int | float]] = {
    **{
        f"{prefix}_{end}": (promoted(kind), value)
        for prefix, kind in _LIMITS.items()
        if isinstance(kind.held, Int)
        for end, value in (("MAX", kind.held.greatest), ("MIN", kind.held.least))
        if value
    },
    "CHAR_BIT": (INT, 8),
    "EOF": (INT, -1),
    "EXIT_SUCCESS": (INT, 0),
    "EXIT_FAILURE": (INT, 1),
    "string::npos": (SIZE, 2**64 - 1),
    "M_PI": (DOUBLE, math.pi),
    "M_PI_2": (DOUBLE, math.pi / 2),
    "M_E": (DOUBLE, math.e),
    "HUGE_VAL": (DOUBLE, math.inf),
    "INFINITY": (FLOAT, math.inf),
    "NAN": (FLOAT, math.nan),
    "DBL_MAX": (DOUBLE, sys.float_info.max),
    "DBL_MIN": (DOUBLE, sys.float_info.min),
    "DBL_EPSILON": (DOUBLE, sys.float_info.epsilon),
    "FLT_MAX": (FLOAT, (2 - 2.0**-23) * 2.0**127),
    "FLT_MIN": (FLOAT, 2.0**-126),
    "FLT_EPSILON": (FLOAT, 2.0**-23),
}

# By the number of arguments. With an `f` after it, each is of floats.
MATH = {
    **dict.fromkeys(("fabs", "sqrt", "cbrt", "trunc", "floor", "ceil", "rint", "round"), 1),
    **dict.fromkeys(("sin", "cos", "tan", "asin", "acos", "atan", "erf", "erfc"), 1),
    **dict.fromkeys(("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"), 1),
    **dict.fromkeys(("exp", "exp2", "expm1", "log", "log2", "log10", "log1p"), 1),
    **dict.fromkeys(("pow", "atan2", "hypot", "fmod", "fmin", "fmax", "copysign"), 2),
}
ABSOLUTES = {"abs": INT, "labs": types.LONG, "llabs": NUMBERS["long long"]}
# A file's own function of such a name may lose to the standard one.
OVERLOADED = {
    *(*MATH, *ABSOLUTES, "min", "max", "swap", "clamp", "gcd", "lcm", "size", "empty", "div"),
    *("count", "find", "fill", "copy", "move", "sort", "reverse", "equal", "distance", "next"),
    *("prev", "advance", "exchange", "midpoint", "lerp", "norm", "to_string", "isnan"),
}
PRINTERS = {"printf", "puts", "putchar"}
# The standard promises that each evaluates its arguments once, even if it is a macro.
FUNCTIONS = {
    *("malloc", "calloc", "realloc", "free", "memcpy", "memmove", "memset", "memchr", "strcpy"),
    *("strncpy", "strcat", "strchr", "strrchr", "strstr", "strtol", "strtod", "fprintf", "fputs"),
    *("sprintf", "snprintf", "sscanf", "fopen", "fclose", "fread", "fwrite", "fflush", "perror"),
}
EXITS = {"exit", "_Exit", "abort"}
# Their results follow from their arguments, in ways that we do not model.
HELPERS = {
    **dict.fromkeys(("strcmp", "strncmp", "memcmp", "atoi", "toupper", "tolower"), INT),
    **dict.fromkeys(("isalpha", "isdigit", "isalnum", "isspace", "isupper", "islower"), INT),
    "atol": types.LONG,
    "atof": DOUBLE,
}

_PARENTS = {
    **dict.fromkeys(("logic_error", "runtime_error"), "exception"),
    **dict.fromkeys(("invalid_argument", "domain_error"), "logic_error"),
    **dict.fromkeys(("length_error", "out_of_range"), "logic_error"),
    **dict.fromkeys(("range_error", "overflow_error", "underflow_error"), "runtime_error"),
}


def exception_kinds(name: str) -> tuple[str, ...]:
    """A standard exception and its bases, or nothing for any other name."""
    if parent := name.startswith("std::") and _PARENTS.get(name.removeprefix("std::")):
        return name, *exception_kinds(f"std::{parent}")
    return (name,) if name == "std::exception" else ()
