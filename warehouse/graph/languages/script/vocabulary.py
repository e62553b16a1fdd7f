"""The names that the lowering writes and the rules read."""

from warehouse.graph.expressions import (
    UNKNOWN,
    Call,
    Expr,
    Items,
    Member,
    Name,
    Special,
    Spread,
    Text,
    Tuple,
    library,
)

# Prefixes of bindings. Types have names of their own: `Foo` may be both a type and a constant.
TYPE = "type "
EXPORT = "export "

WHOLE_EXPORT = "export ="  # What `module.exports =` replaced the module with.
IS_MODULE = "*module"  # Bound unless the file is a classic script, which shares its globals.

# Members that no source can spell.
CALL = "()"
INDEX = "[]"

EXPORTS = Name("exports")
MODULE_EXPORTS = Member(Name("module"), "exports")

RECORD = TYPE + "Record"
STRING = library("String")
NUMBER = library("Number")
BOOLEAN = library("Boolean")


def awaited(value: Expr) -> Expr:
    return value if value is UNKNOWN else Special("await", (value,))


def result_of(function: Expr) -> Expr:
    """Whatever its arguments are."""
    return UNKNOWN if function is UNKNOWN else Call(function, (Spread(UNKNOWN),))


def member_of(owner: Expr, name: str) -> Expr:
    return UNKNOWN if owner is UNKNOWN else Member(owner, name)


def positional(value: Expr) -> Expr:
    """An array literal as a tuple, where it is likely to be taken apart again."""
    if type(value) is not Items or all(type(item) is Text for item in value.items):
        return value
    return value if any(type(item) is Spread for item in value.items) else Tuple(value.items)


def first_known(preferred: Expr, otherwise: Expr) -> Expr:
    return otherwise if preferred is UNKNOWN else Special("first known", (preferred, otherwise))
