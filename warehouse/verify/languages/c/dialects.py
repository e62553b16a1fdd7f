"""Where C and C++ give the same text different meanings."""

from dataclasses import dataclass

from warehouse.verify.languages.c.types import CHAR, INT, UNSIGNED, Number


@dataclass(frozen=True, slots=True, kw_only=True)
class Dialect:
    grammar: str
    predefined: dict[str, bool]  # Macros that are surely defined, or surely not.
    character: Number  # The type of 'a'.
    natural_enum: Number  # How an enum without negative members computes.
    has_typed_results: bool  # `a < b` is a bool, an enumerator an enum, `c ? 'a' : 'b'` a char.
    has_overloads: bool  # Of functions and operators, which may take references.
    has_classes: bool  # A tag names its type, and a value of an unseen type may run code.
    must_return: bool  # Falling off the end is undefined even if nobody uses the result.


DIALECTS = {
    "c": Dialect(
        grammar="c",
        predefined={"__cplusplus": False},
        character=INT,
        natural_enum=UNSIGNED,
        has_typed_results=False,
        has_overloads=False,
        has_classes=False,
        must_return=False,
    ),
    "cpp": Dialect(
        grammar="cpp",
        predefined={"__cplusplus": True},
        character=CHAR,
        natural_enum=INT,
        has_typed_results=True,
        has_overloads=True,
        has_classes=True,
        must_return=True,
    ),
}
