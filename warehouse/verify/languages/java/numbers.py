"""Java's rules for numbers, and the exceptions that its runtime throws."""

from warehouse.verify.ir.code import Raise
from warehouse.verify.ir.numbers import NumberRules

PARENTS = {
    "Throwable": None,
    **dict.fromkeys(("Exception", "Error"), "Throwable"),
    "AssertionError": "Error",
    "RuntimeException": "Exception",
    **dict.fromkeys(
        (
            *("ArithmeticException", "NullPointerException", "IndexOutOfBoundsException"),
            *("IllegalArgumentException", "IllegalStateException", "NegativeArraySizeException"),
            "UnsupportedOperationException",
        ),
        "RuntimeException",
    ),
    "NumberFormatException": "IllegalArgumentException",
    "ArrayIndexOutOfBoundsException": "IndexOutOfBoundsException",
    "StringIndexOutOfBoundsException": "IndexOutOfBoundsException",
}


def lineage(name: str) -> tuple[str, ...]:
    parent = PARENTS[name]
    return (name, *lineage(parent)) if parent else (name,)


NULL_POINTER = Raise(lineage("NullPointerException"))
OUTSIDE_ARRAY = Raise(lineage("ArrayIndexOutOfBoundsException"))
OUTSIDE_STRING = Raise(lineage("StringIndexOutOfBoundsException"))
NEGATIVE_SIZE = Raise(lineage("NegativeArraySizeException"))
ARITHMETIC = Raise(lineage("ArithmeticException"))
OF_THE_JVM = (NULL_POINTER, OUTSIDE_ARRAY, OUTSIDE_STRING, NEGATIVE_SIZE, ARITHMETIC)

RULES = NumberRules(division_by_zero=ARITHMETIC)
