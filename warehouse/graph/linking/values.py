"""What expressions evaluate to. A value is a tuple of atoms: the things it may be."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, dataclass_transform

from msgspec import Struct

from warehouse.graph.expressions import Signature

if TYPE_CHECKING:
    from warehouse.graph.linking.project import File, Symbol

MOST_ATOMS = 12
MOST_EXTERNAL_STEPS = 6


@dataclass_transform(frozen_default=True)
class _Atom(Struct, frozen=True, gc=False, cache_hash=True):
    pass


class Anything(_Atom):
    pass


class Object(_Atom):
    """An instance of a class."""

    symbol: Symbol
    arguments: tuple[Value, ...] = ()


class Generic(_Atom):
    """An instance of a type variable. The receiver is the one named `SELF`."""

    name: str
    bound: Value


class Type(_Atom):
    instance: Atom


class Function(_Atom):
    symbol: Symbol
    env: Env = ()


class Overloaded(_Atom):
    options: tuple[Function, ...]


class Closure(_Atom):
    """Something callable that has a signature but no definition."""

    file: File
    signature: Signature
    env: Env = ()


class Slot(_Atom):
    """A variable, field, property or type alias, whose value has not been asked for yet."""

    symbol: Symbol
    env: Env = ()


class Module(_Atom):
    name: str  # A path or a package's name, as the language's rules see fit.
    file: File | None = None


class External(_Atom):
    """Something from outside the repository, known only by how it was reached."""

    module: str  # "" for the language's own library.
    steps: str = ""  # Such as ".Flask().route".

    def then(self, step: str) -> Atom:
        too_far = self.steps.count(".") + self.steps.count("(") >= MOST_EXTERNAL_STEPS
        return ANYTHING if too_far else External(self.module, self.steps + step)

    def __str__(self) -> str:
        return f"{self.module}::{self.steps.removeprefix('.')}"


class String(_Atom):
    text: str


class Row(_Atom):
    """A tuple."""

    items: tuple[Value, ...]


class Parent(_Atom):
    """`super` inside a class."""

    symbol: Symbol


Atom = (
    Anything
    | Object
    | Generic
    | Type
    | Function
    | Overloaded
    | Closure
    | Slot
    | Module
    | External
    | String
    | Row
    | Parent
)
Value = tuple[Atom, ...]
Env = tuple[tuple[str, Value], ...]  # What type variables stand for.

SELF = "Self"
ANYTHING = Anything()
ANY: Value = (ANYTHING,)


def union(values: Iterable[Value]) -> Value:
    atoms = {atom: None for value in values for atom in value}
    return tuple(atoms) if len(atoms) <= MOST_ATOMS else ANY
