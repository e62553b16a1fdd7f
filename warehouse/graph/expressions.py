"""The small language that every source language is lowered to.

An expression says how to find out what a piece of code is, without looking at any other file.
Annotations and values share it: `x: Foo` and `x = Foo()` both come to an instance of `Foo`.
Expressions hold no positions, so moving lines changes none of them.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import dataclass_transform

from msgspec import Struct

MOST_OPTIONS = 8


@dataclass_transform(frozen_default=True)
class _Node(Struct, tag_field="op", frozen=True, array_like=True, gc=False, cache_hash=True):
    pass


class Unknown(_Node, tag=0):
    """Could be anything."""


class Defined(_Node, tag=1):
    """A definition in this file."""

    key: str


class Local(_Node, tag=2):
    """An expression kept once in the file's bindings, so that its uses need not repeat it."""

    key: str


class Name(_Node, tag=3):
    """A name that no local scope binds. The language's rules look it up."""

    name: str
    within: str = ""  # The enclosing class's key, where members are in scope by bare name.


class Library(_Node, tag=4):
    """A name in the language's library stub, whatever the file may have shadowed."""

    name: str


class Import(_Node, tag=5):
    """A module or package, as the source spells it."""

    specifier: str


class Member(_Node, tag=6):
    of: Expr
    name: str


class Call(_Node, tag=7):
    """The result of a call. Calling a type gives an instance."""

    callee: Expr
    arguments: tuple[Expr, ...] = ()
    keywords: tuple[tuple[str, Expr], ...] = ()


class Instance(_Node, tag=8):
    """A value of a type. `arguments` are instances too: `list[Foo]` holds an instance of Foo."""

    type: Expr
    arguments: tuple[Expr, ...] = ()


class TypeOf(_Node, tag=9):
    """The inverse of `Instance`."""

    of: Expr


class Either(_Node, tag=10):
    options: tuple[Expr, ...]


class This(_Node, tag=11):
    """The receiver inside a class: an instance of it, or of whichever subclass was called."""

    key: str


class Super(_Node, tag=12):
    key: str


class TypeParameter(_Node, tag=13):
    """An instance of a type variable."""

    name: str
    bound: Expr


class TypeArgument(_Node, tag=14):
    """What `of` holds when seen as a library type, such as the T of an Iterable<T>."""

    of: Expr
    library_type: str
    position: int = 0


class Text(_Node, tag=15):
    value: str


class Concat(_Node, tag=16):
    """A string built from parts. One whose text is not known reads as `{}`."""

    parts: tuple[Expr, ...]


class Items(_Node, tag=17):
    """A literal list, array or set: an instance of a library type with one type argument."""

    library_type: str
    items: tuple[Expr, ...]


class Tuple(_Node, tag=18):
    items: tuple[Expr, ...]


class Element(_Node, tag=19):
    """One position of a tuple, or `otherwise` if `of` is no tuple."""

    of: Expr
    position: int
    otherwise: str = ""  # The library type whose first argument stands in.


class Parameter(_Node):
    name: str
    type: Expr
    optional: bool = False
    variadic: bool = False  # Then `type` is that of each argument.


class Signature(_Node, tag=20):
    """A function's type, or an anonymous function. The receiver is not among the parameters."""

    parameters: tuple[Parameter, ...]
    returns: Expr


class Expected(_Node, tag=21):
    """The type that a call declares for one of its arguments. It types a callback."""

    call: Call
    position: int


class ParameterOf(_Node, tag=22):
    function: Expr
    position: int


class Narrowed(_Node, tag=23):
    """`of`, after a test has shown that it is an instance like `to`, or that it is not."""

    of: Expr
    to: Expr
    holds: bool = True


class Assigned(_Node, tag=24):
    """A declared variable after an assignment: the value if that is well known, else its type."""

    declared: Expr
    value: Expr


class Overloads(_Node, tag=25):
    """Separate definitions of one name, between which a call's arguments choose."""

    keys: tuple[str, ...]


class Spread(_Node, tag=26):
    """An argument that stands for any number of them."""

    of: Expr


class Special(_Node, tag=27):
    """A construct that only one language has. That language's rules evaluate it."""

    name: str
    operands: tuple[Expr, ...] = ()


Expr = (
    Unknown
    | Defined
    | Local
    | Name
    | Library
    | Import
    | Member
    | Call
    | Instance
    | TypeOf
    | Either
    | This
    | Super
    | TypeParameter
    | TypeArgument
    | Text
    | Concat
    | Items
    | Tuple
    | Element
    | Signature
    | Expected
    | ParameterOf
    | Narrowed
    | Assigned
    | Overloads
    | Spread
    | Special
)

UNKNOWN = Unknown()
NOTHING = Either(())  # None, null, nil and void: they add nothing to a union.


def either(options: Iterable[Expr]) -> Expr:
    flat: dict[Expr, None] = {}
    for option in options:
        if type(option) is Either:
            flat.update(dict.fromkeys(option.options))
        else:
            flat[option] = None
    if len(flat) == 1:
        return next(iter(flat))
    return Either(tuple(flat)) if len(flat) <= MOST_OPTIONS else UNKNOWN


def library(name: str, *arguments: Expr) -> Instance:
    return Instance(Library(name), arguments)
