"""Members and inheritance."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from warehouse.graph.linking import generics
from warehouse.graph.linking.values import (
    ANY,
    ANYTHING,
    SELF,
    Atom,
    External,
    Generic,
    Module,
    Object,
    Parent,
    Row,
    String,
    Type,
    Value,
    union,
)

if TYPE_CHECKING:
    from warehouse.graph.linking.linker import Linker
    from warehouse.graph.linking.project import Symbol
    from warehouse.graph.linking.rules import Rules

STATIC = "static "  # Prefixes a static member's name, where it may equal an instance member's.


def member(linker: Linker, rules: Rules, atom: Atom, name: str) -> Value:
    if atom is ANYTHING:
        return ANY
    return linker.memo.get((atom, name, rules), (), rules.member, linker, atom, name)


def of_module(linker: Linker, rules: Rules, module: Module, name: str) -> Value:
    """Empty if there is none."""
    return linker.memo.get((module, name), (), rules.module_member, linker, module, name)


def of_atom(linker: Linker, rules: Rules, atom: Atom, name: str) -> Value:
    match atom:
        case Module():
            return of_module(linker, rules, atom, name) or ANY
        case External():
            return (atom.then(f".{name}"),)
        case Parent(symbol):
            this = generics.own_instance(linker, symbol)
            return search(linker, ancestry(linker, this)[1:], [name], Generic(SELF, (this,)))
        case Type(instance):
            names = [STATIC + name, name]
            return union(
                search(linker, line, names, instance) for line in lines(linker, rules, instance)
            )
    return union(search(linker, line, [name], atom) for line in lines(linker, rules, atom))


def search(linker: Linker, line: Sequence[Atom], names: Sequence[str], receiver: Atom) -> Value:
    """The first member of one of `names` along a line of ancestors."""
    outside: Atom | None = None
    for ancestor in line:
        if type(ancestor) is not Object:
            outside = outside or ancestor
            continue
        rules = ancestor.symbol.file.rules
        # An ancestor that we cannot see into is sure to have a constructor, if nothing else.
        if outside and (names[-1] == rules.constructor or not ancestor.symbol.file.path):
            break
        for name in names:
            if found := rules.own_member(linker, ancestor.symbol, name):
                env = generics.bind_parameters(linker, ancestor.symbol, ancestor.arguments)
                return generics.with_env(found, (*env, (SELF, (receiver,))))
    if type(outside) is External:
        return (outside.then(f".{names[-1]}"),)
    if type(receiver) is not Generic and line and is_concrete_library_type(first := line[0]):
        assert type(first) is Object  # The stub lists only the members whose types matter.
        return (External("", f".{first.symbol.definition.qualified_name}.{names[-1]}"),)
    return ANY


def is_concrete_library_type(atom: Atom) -> bool:
    if type(atom) is not Object or atom.symbol.file.path:
        return False
    return atom.symbol.definition.kind != "interface"


def lines(linker: Linker, rules: Rules, atom: Atom) -> list[Sequence[Atom]]:
    """The ancestry of each class that `atom` may be an instance of."""
    match atom:
        case Object():
            return [ancestry(linker, atom)]
        case Generic(_, classes):
            pass
        case String():
            classes = linker.library_instance(rules, rules.string_type)
        case Row(items):
            classes = linker.library_instance(rules, rules.tuple_type, union(items))
        case _:
            return [(atom,)]
    return [line for each in classes for line in lines(linker, rules, each)] or [ANY]


def ancestry(linker: Linker, instance: Object) -> Sequence[Atom]:
    """`instance`, then itself as each ancestor. Those outside the repository are other atoms."""
    symbol = instance.symbol
    if not symbol.definition.bases:
        return (instance,)
    ancestors: Value = linker.memo.get(("ancestors", symbol), (), _ancestors, linker, symbol)
    if env := generics.bind_parameters(linker, symbol, instance.arguments):
        ancestors = tuple(x for each in ancestors for x in generics.substitute((each,), env))
    return (instance, *ancestors)


def _ancestors(linker: Linker, symbol: Symbol) -> Value:
    bases = (atom for base in symbol.definition.bases for atom in linker.value(symbol.file, base))
    rules = symbol.file.rules
    found = rules.linearize([line for base in bases for line in lines(linker, rules, base)])
    return tuple(atom for atom in found if identity(atom) is not symbol)


def identity(atom: Atom) -> object:
    """What two ancestors share if they are the same class."""
    return atom.symbol if type(atom) is Object else atom


def without_repeats(atoms: Iterable[Atom]) -> list[Atom]:
    first: dict[object, Atom] = {}
    for atom in atoms:
        first.setdefault(identity(atom), atom)
    return list(first.values())


def as_ancestor(linker: Linker, rules: Rules, atom: Atom, symbol: Symbol) -> Object | None:
    for line in lines(linker, rules, atom):
        for ancestor in line:
            if type(ancestor) is Object and ancestor.symbol is symbol:
                return ancestor
    return rules.conforming(linker, atom, symbol)


def is_subtype(linker: Linker, rules: Rules, atom: Atom, target: Atom) -> bool:
    """Whether every `atom` is known to be a `target`, type arguments aside."""
    if target is ANYTHING:
        return False
    wanted = identity(target)
    return all(wanted in map(identity, line) for line in lines(linker, rules, atom))


def type_argument(linker: Linker, rules: Rules, atom: Atom, name: str, position: int) -> Value:
    match linker.library(rules, name):
        case (Type(Object(symbol)),):
            seen_as = as_ancestor(linker, rules, atom, symbol)
            if seen_as and position < len(seen_as.arguments):
                return seen_as.arguments[position]
    return ANY
