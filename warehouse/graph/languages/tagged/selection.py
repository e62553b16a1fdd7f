"""Of all that bears a name in one scope, what a use of the name means."""

import posixpath
from collections.abc import Iterable, Sequence

from warehouse.graph.languages.tagged.names import CALL, MACRO, TYPE, VALUE
from warehouse.graph.linking.project import Symbol
from warehouse.graph.linking.values import (
    ANY,
    Atom,
    Function,
    Module,
    Object,
    Overloaded,
    Slot,
    Type,
    Value,
)


def select(atoms: Iterable[Atom], sort: str, overloads: bool) -> Value:
    """Empty if nothing is of the wanted sort; unknown if rival definitions are."""
    found = list(dict.fromkeys(x for atom in atoms for x in _options(atom)))
    callables = [atom for atom in found if type(atom) is Function]
    macros = [x for x in callables if has_flag(x, "macro")]
    functions = [x for x in callables if x not in macros]
    slots = [atom for atom in found if type(atom) is Slot]
    types = _single([atom for atom in found if type(atom) is Type])
    modules = _single([atom for atom in found if type(atom) is Module])
    unseen = tuple(x for x in found if not isinstance(x, Function | Slot | Type | Module))[:1]
    if sort == TYPE:
        aliases = [x for x in slots if x.symbol.definition.kind == "type"]
        return types or modules or _single(aliases) or unseen
    if sort == MACRO:
        return _callable(macros, False) or unseen
    if sort == CALL:
        if functions and any(_kind(atom) == "class" for atom in types):
            return ANY  # A factory or a constructor: only the arguments' types can tell.
        return _callable(functions, overloads) or types or _single(slots) or unseen
    if sort == VALUE:
        return _single(slots) or types or _callable(functions, False) or modules or unseen
    return (*types, *modules, *_single(slots), *_callable(callables, False)) or unseen


def symbol_of(atom: Atom) -> Symbol | None:
    match atom:
        case Function(symbol) | Slot(symbol) | Object(symbol) | Type(Object(symbol)):
            return symbol
    return None


def has_flag(atom: Atom, flag: str) -> bool:
    symbol = symbol_of(atom)
    return symbol is not None and flag in symbol.definition.flags


def shape_of(symbol: Symbol) -> tuple[str, ...]:
    """A function's parameter types, as written."""
    return tuple(x.name for each in symbol.definition.signatures for x in each.parameters)


def _kind(atom: Atom) -> str:
    symbol = symbol_of(atom)
    return symbol.definition.kind if symbol else ""


def _options(atom: Atom) -> Sequence[Atom]:
    return atom.options if type(atom) is Overloaded else (atom,)


def _callable(functions: Sequence[Function], overloads: bool) -> Value:
    if len(functions) > 1 or (functions and overloads):
        return (Overloaded(tuple(functions)),)
    return tuple(functions)


def _single(atoms: Sequence[Atom]) -> Value:
    if len(atoms) <= 1:
        return tuple(atoms)
    if all(has_flag(atom, "open") for atom in atoms):  # Parts of one class.
        return (next(filter(_names_its_file, atoms), atoms[0]),)
    return ANY


def _names_its_file(atom: Atom) -> bool:
    symbol = symbol_of(atom)
    assert symbol
    stem = posixpath.splitext(posixpath.basename(symbol.file.path))[0]
    return stem.replace("_", "").lower() == symbol.definition.name.lower()
