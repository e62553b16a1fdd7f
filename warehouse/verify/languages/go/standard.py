"""What we know of Go's standard library."""

import math
from collections.abc import Callable

from warehouse.verify.ir import types as ir
from warehouse.verify.ir.builder import FALSE, Builder
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.languages.go.types import BOOL, ERROR, FLOAT, INT, STRING, GoType, Operand

Model = tuple[list[GoType], Callable[..., Operand]]

_ZERO = Const(0, ir.INT64)
RESULTS = {
    "errors.New": [ERROR],
    "errors.Is": [BOOL],
    "fmt.Errorf": [ERROR],
    "strconv.Atoi": [INT, ERROR],
    **{name: [STRING] for name in ("fmt.Sprint", "fmt.Sprintf", "strconv.Itoa", "strconv.Quote")},
    **{f"strings.{x}": [STRING] for x in ("Join", "Repeat", "Replace", "ToLower", "ToUpper")},
    **{f"strings.Trim{x}": [STRING] for x in ("", "Space", "Prefix", "Suffix", "Left", "Right")},
    **{f"strings.{x}": [INT] for x in ("Index", "IndexByte", "LastIndex", "Count")},
    **{f"bytes.{x}": [BOOL] for x in ("Equal", "HasPrefix", "HasSuffix", "Contains")},
}
NEVER_NIL = {"errors.New", "fmt.Errorf"}


def has_effects(name: str) -> bool:
    """Whether calling it is behaviour, where a pure helper could be swapped for another."""
    is_standard = "." not in name.rpartition(".")[0].partition("/")[0]
    return not is_standard or name.startswith(("fmt.Print", "fmt.Fprint", "log.", "os."))


def _pure(name: str, takes: list[GoType], gives: GoType) -> Model:
    return takes, lambda b, *args: Operand(gives, (b.pure(name, *args, to=gives.scalar),))


def _is_nan(b: Builder, x: Value) -> Operand:
    return Operand(BOOL, (b.let("not", b.let("eq", x, x)),))


def _infinity(b: Builder, sign: Value) -> Operand:
    low, high = Const(-math.inf, ir.FLOAT64), Const(math.inf, ir.FLOAT64)
    return Operand(FLOAT, (b.choose(b.let("lt", sign, _ZERO), lambda: low, lambda: high),))


def _is_infinite(b: Builder, x: Value, sign: Value) -> Operand:
    high = b.let("and", b.let("le", _ZERO, sign), b.let("eq", x, Const(math.inf, x.type)))
    low = b.let("and", b.let("le", sign, _ZERO), b.let("eq", x, Const(-math.inf, x.type)))
    return Operand(BOOL, (b.let("or", high, low),))


def _has_end(*, is_prefix: bool) -> Model:
    def write(b: Builder, text: Value, end: Value) -> Operand:
        whole, size = (b.let("length", x, to=ir.INT64) for x in (text, end))
        limits = (_ZERO, size) if is_prefix else (b.let("sub", whole, size), whole)
        found = b.choose(
            b.let("le", size, whole),
            lambda: b.let("eq", b.let("slice", text, *limits), end),
            lambda: FALSE,
        )
        return Operand(BOOL, (found,))

    return [STRING, STRING], write


MODELLED: dict[str | None, Model] = {
    **{
        f"math.{x}": _pure(x.lower(), [FLOAT], FLOAT)
        for x in ("Abs", "Sqrt", "Floor", "Ceil", "Trunc", "Sin", "Cos", "Tan", "Exp", "Log")
    },
    "math.Pow": _pure("pow", [FLOAT, FLOAT], FLOAT),
    "math.Mod": _pure("fmod", [FLOAT, FLOAT], FLOAT),
    "math.Max": _pure("go.math_max", [FLOAT, FLOAT], FLOAT),
    "math.Min": _pure("go.math_min", [FLOAT, FLOAT], FLOAT),
    "math.NaN": ([], lambda _: Operand(FLOAT, (Const(math.nan, ir.FLOAT64),))),
    "math.IsNaN": ([FLOAT], _is_nan),
    "math.Inf": ([INT], _infinity),
    "math.IsInf": ([FLOAT, INT], _is_infinite),
    "strings.Contains": _pure("go.contains", [STRING, STRING], BOOL),
    "strings.HasPrefix": _has_end(is_prefix=True),
    "strings.HasSuffix": _has_end(is_prefix=False),
}
