"""From one file's references to its edges."""

from collections.abc import Iterator
from typing import NamedTuple

from warehouse.graph.expressions import Call, Expr, Member, Name, Text, Tuple
from warehouse.graph.facts import CLASS_KINDS, Reference
from warehouse.graph.linking import calls, generics, members
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import File, Symbol
from warehouse.graph.linking.values import (
    ANYTHING,
    SELF,
    Atom,
    External,
    Function,
    Generic,
    Module,
    Object,
    Overloaded,
    Slot,
    Type,
    Value,
)

MOST_RESOLVED_TARGETS = 4  # A site that could reach more is a guess among them.


class Target(NamedTuple):
    """The part of an edge that does not depend on where the reference stands."""

    kind: str  # The reference's; or "value" for a function or class that is not called here.
    path: str | None = None
    key: str | None = None  # "" for a whole file.
    external: str | None = None
    resolved: bool = False
    by_name: bool = False  # Any definition of this name is a possible target.


Edge = tuple[str, int, str, str, str, str | None, str | None, str | None, bool, bool]
Override = tuple[str, str, str, str | None, str | None, str | None]


def edges_of(linker: Linker, file: File, references: list[Reference]) -> list[Edge]:
    known: dict[tuple[str, Expr], list[Target]] = {}
    edges: dict[Edge, None] = {}
    for reference in references:
        kind, expr = reference.kind, reference.expr
        # Arguments matter only to overloads, so most calls of one callee share their targets.
        key = (kind, expr.callee if type(expr) is Call else expr)
        targets = known.get(key)
        if targets is None:
            targets, depends_on_arguments = _targets(linker, file, reference)
            if not depends_on_arguments:
                known[key] = targets
        place = (file.path, reference.line, reference.name, reference.owner)
        for target in targets:
            edges[place + target] = None
    return list(edges)


def _targets(linker: Linker, file: File, reference: Reference) -> tuple[list[Target], bool]:
    kind, expr = reference.kind, reference.expr
    named = expr.callee if type(expr) is Call else expr
    by_name = type(named) is Member or (type(named) is Name and type(expr) is Call)
    try:
        value = linker.resolve(file, named)
        if type(expr) is Call:
            site = _CallSite(calls.Arguments(linker, file, expr), kind, by_name)
            return site.targets(value), site.overloaded
        return [x for atom in value or (ANYTHING,) for x in _mention(atom, kind, by_name)], False
    except RecursionError:
        return [Target(kind, by_name=by_name)], False


def _mention(atom: Atom, kind: str, by_name: bool) -> Iterator[Target]:
    as_value = "value" if kind == "read" else kind
    match atom:
        case Slot(symbol) if symbol.file.path:
            yield _to(symbol, kind)
        case Function(symbol) | Type(Object(symbol)) if symbol.file.path:
            yield _to(symbol, as_value)
        case Overloaded(options):
            ours = (each.symbol for each in options if each.symbol.file.path)
            yield from (_to(each, as_value)._replace(resolved=len(options) == 1) for each in ours)
        case Module(_, module) if kind == "import" and module and module.path:
            yield Target(kind, module.path, "", resolved=True)
        case External(module, steps) if module:
            yield Target(kind, external=str(atom), by_name=by_name and "()" in steps)
        case _ if atom is ANYTHING and by_name:
            yield Target(kind, by_name=True)


class _CallSite:
    def __init__(self, arguments: calls.Arguments, kind: str, by_name: bool) -> None:
        self.arguments = arguments
        self.linker = arguments.linker
        self.kind = kind
        self.by_name = by_name
        self.overloaded = False

    def targets(self, callees: Value) -> list[Target]:
        found = [x for atom in callees if type(atom) is Slot for x in _mention(atom, "read", False)]
        called = self.linker.force(callees)
        if found:  # The name was found, so its namesakes are not candidates.
            self.by_name = False
        for atom in called or (ANYTHING,):
            found += self._reached(atom, self.kind)
        if len(called) > 1:
            found = self._for_this_build(found, called)
        if sum(each.resolved and each.kind == self.kind for each in found) > MOST_RESOLVED_TARGETS:
            return [each._replace(resolved=each.kind == "read") for each in found]
        return found

    def _for_this_build(self, targets: list[Target], called: Value) -> list[Target]:
        caller = self.arguments.file
        files = {atom.symbol.file for atom in called if type(atom) is Function}
        apart = {file.path for file in files if not caller.rules.is_built_with(caller, file)}
        if len(apart) == len(files):
            return targets
        return [x._replace(resolved=False) if x.path in apart else x for x in targets]

    def _reached(self, atom: Atom, kind: str) -> Iterator[Target]:
        file = self.arguments.file
        match atom:
            case Function(symbol):
                yield _to(symbol, kind)._replace(by_name=self.by_name and _is_structural(atom))
            case Overloaded(options):
                self.overloaded = True
                chosen = file.rules.choose_overload(self.linker, options, self.arguments)
                for each in chosen:
                    target = _to(each.symbol, kind)
                    yield target._replace(resolved=target.resolved and len(chosen) == 1)
            case Type(Object() as instance) | Type(Generic(_, (Object() as instance,))):
                yield from self._construction(instance, kind)
            case Object() | Generic():
                for method in calls.call_members(self.linker, file, atom):
                    yield from self._reached(method, "implicit") if type(method) is Function else ()
            case External(module, steps):
                unsure = self.by_name and bool(module) and "()" in steps
                yield Target(kind, external=str(atom), by_name=unsure)
            case _ if atom is ANYTHING and self.by_name and kind == self.kind:
                yield Target(kind, by_name=True)

    def _construction(self, instance: Object, kind: str) -> Iterator[Target]:
        if self.arguments.file.rules.calling_a_type_converts:
            yield from _mention(Type(instance), "type", False)
        elif "hidden" not in instance.symbol.definition.flags:
            yield _to(instance.symbol, kind)
        for constructor in instance.symbol.file.rules.constructors(self.linker, instance):
            if isinstance(constructor, Function | Overloaded):
                yield from (each for each in self._reached(constructor, "implicit") if each.path)


def _to(symbol: Symbol, kind: str) -> Target:
    if symbol.file.path:
        return Target(kind, symbol.file.path, symbol.definition.key, None, True)
    return Target(kind, external=f"::{symbol.definition.qualified_name}")


def _is_structural(function: Function) -> bool:
    """Whether any class with a method of this name could be the receiver."""
    method, receiver = function.symbol, dict(function.env).get(SELF, ())
    if receiver and all(map(members.is_concrete_library_type, receiver)):
        return False
    if not method.file.rules.structural_interfaces or not method.definition.parent:
        return False
    owner = method.file.symbol(method.definition.parent)
    return owner is not None and owner.definition.kind == "interface"


def overrides_in(linker: Linker, file: File) -> list[Override]:
    """Each member that stands in for another on instances of one of this file's classes."""
    found: dict[Override, None] = {}
    for definition in file.facts.definitions:
        if definition.kind in CLASS_KINDS and definition.bases:
            symbol = file.symbol(definition.key)
            assert symbol
            line = members.ancestry(linker, generics.own_instance(linker, symbol))
            classes = [each.symbol for each in line if type(each) is Object]
            # A mixin overrides nothing by itself, but does so in a class that inherits it.
            for position in range(len(classes) - 1 if len(definition.bases) > 1 else 1):
                for method, inherited in _shadowed(linker, classes[position:]):
                    base = _to(inherited, "")
                    row = (method.file.path, method.definition.key, base.path, base.key)
                    found[(file.path, *row, base.external)] = None
    return list(found)


def _shadowed(linker: Linker, classes: list[Symbol]) -> Iterator[tuple[Symbol, Symbol]]:
    first, *later = classes
    rules = first.file.rules
    names = first.file.binding(f"{first.definition.key}.*")
    for name in names.items if type(names) is Tuple and first.file.path and later else ():
        if type(name) is not Text or name.value == rules.constructor:
            continue
        inherited = [
            x for each in later for x in _symbols(rules.own_member(linker, each, name.value))
        ]
        for method in _symbols(rules.own_member(linker, first, name.value)) if inherited else ():
            yield from ((method, x) for x in inherited if rules.overrides(linker, method, x))


def _symbols(value: Value) -> Iterator[Symbol]:
    for atom in value:
        if isinstance(atom, Function | Slot):
            yield atom.symbol
        elif type(atom) is Overloaded:
            yield from (each.symbol for each in atom.options)
