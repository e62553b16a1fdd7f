"""Evaluates expressions: the one place where a name comes to mean a definition."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from msgspec.structs import replace

from warehouse.graph import expressions as e
from warehouse.graph.facts import CLASS_KINDS, FUNCTION_KINDS, Facts
from warehouse.graph.linking import calls, generics, members
from warehouse.graph.linking.project import File, Project, Symbol
from warehouse.graph.linking.rules import Rules
from warehouse.graph.linking.values import (
    ANY,
    ANYTHING,
    SELF,
    Atom,
    Closure,
    External,
    Function,
    Generic,
    Object,
    Overloaded,
    Parent,
    Row,
    Slot,
    String,
    Type,
    Value,
    union,
)


class Linker:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.memo = project.memo
        self._stubs: dict[Rules, File] = {}

    def resolve(self, file: File, expr: e.Expr) -> Value:
        """What `expr` names. A variable stays a `Slot`, which is what a read points at."""
        return _EVALUATE[type(expr)](self, file, expr)

    def value(self, file: File, expr: e.Expr) -> Value:
        """What `expr` is, with every `Slot` read."""
        return self.force(_EVALUATE[type(expr)](self, file, expr))

    def force(self, value: Value) -> Value:
        if len(value) == 1:
            return self._read(value[0]) if type(value[0]) is Slot else value
        return union(self._read(atom) if type(atom) is Slot else (atom,) for atom in value)

    def bound(self, file: File, key: str) -> Value:
        """What a file binds under `key`. Empty if it binds nothing there."""
        expr = file.binding(key)
        if expr is None:
            return ()
        if type(expr) is e.Defined:
            return _defined(self, file, expr)
        return self.memo.get((file, key), (), self.resolve, file, expr)

    def in_package(self, package: str, key: str) -> Value:
        return union(self.bound(file, key) for file in self.project.files_binding(package, key))

    def stub(self, rules: Rules) -> File:
        if rules not in self._stubs:
            self._stubs[rules] = File("", _stub_facts(rules), rules, self.memo)
        return self._stubs[rules]

    def library(self, rules: Rules, name: str) -> Value:
        return self.bound(self.stub(rules), name)

    def library_instance(self, rules: Rules, name: str, *arguments: Value) -> Value:
        found = self.force(self.library(rules, name))
        return union(instance_of(atom, arguments) for atom in found) or ANY

    def text(self, file: File, expr: e.Expr) -> str | None:
        """The string that `expr` is, through constants in any file."""
        match self.value(file, expr):
            case (String(text),):
                return text
        return None

    def _read(self, slot: Slot) -> Value:
        file, definition = slot.symbol.file, slot.symbol.definition
        held: Value = self.memo.get(slot.symbol, (), self.value, file, definition.value)
        return file.rules.slot_value(self, slot, generics.substitute(held, slot.env))


@cache
def _stub_facts(rules: Rules) -> Facts:
    if not rules.stub:
        return Facts()
    lowering = rules.lowering(rules.stub_grammar, rules.stub.read_bytes())
    return lowering.lower(lowering.parse())


def atom_of(symbol: Symbol) -> Atom:
    if symbol.definition.kind in FUNCTION_KINDS:
        return Function(symbol)
    return Type(Object(symbol)) if symbol.definition.kind in CLASS_KINDS else Slot(symbol)


def instance_of(atom: Atom, arguments: tuple[Value, ...] = ()) -> Value:
    if type(atom) is Type:
        instance = atom.instance
        applies = arguments and type(instance) is Object and not instance.arguments
        return (replace(instance, arguments=arguments) if applies else instance,)
    return (atom.then("()"),) if type(atom) is External else ANY


def _defined(linker: Linker, file: File, expr: e.Defined) -> Value:
    symbol = file.symbol(expr.key)
    return (atom_of(symbol),) if symbol else ANY


def _overloads(linker: Linker, file: File, expr: e.Overloads) -> Value:
    return (Overloaded(tuple(map(Function, filter(None, map(file.symbol, expr.keys))))),)


def _local(linker: Linker, file: File, expr: e.Local) -> Value:
    return linker.memo.get((file, expr), (), _kept, linker, file, expr.key)


def _kept(linker: Linker, file: File, key: str) -> Value:
    return linker.value(file, file.binding(key) or e.UNKNOWN)


def _name(linker: Linker, file: File, expr: e.Name) -> Value:
    return linker.memo.get((file, expr), (), file.rules.find_name, linker, file, expr)


def _import(linker: Linker, file: File, expr: e.Import) -> Value:
    return linker.memo.get((file, expr), ANY, file.rules.find_module, linker, file, expr.specifier)


def _member(linker: Linker, file: File, expr: e.Member) -> Value:
    owners = linker.value(file, expr.of)
    if len(owners) == 1:
        return members.member(linker, file.rules, owners[0], expr.name)
    return union(members.member(linker, file.rules, owner, expr.name) for owner in owners)


def _instance(linker: Linker, file: File, expr: e.Instance) -> Value:
    arguments = tuple(linker.value(file, argument) for argument in expr.arguments)
    found: list[Value] = []
    for named in linker.resolve(file, expr.type):
        if type(named) is Slot and named.symbol.definition.type_parameters:  # A generic alias.
            env = generics.bind_parameters(linker, named.symbol, arguments)
            found += map(instance_of, linker.force((Slot(named.symbol, env),)))
        else:
            found += (instance_of(atom, arguments) for atom in linker.force((named,)))
    return union(found)


def _type_of(linker: Linker, file: File, expr: e.TypeOf) -> Value:
    return tuple(atom if atom is ANYTHING else Type(atom) for atom in linker.value(file, expr.of))


def _this(linker: Linker, file: File, expr: e.This) -> Value:
    symbol = file.symbol(expr.key)
    return (Generic(SELF, (generics.own_instance(linker, symbol),)),) if symbol else ANY


def _super(linker: Linker, file: File, expr: e.Super) -> Value:
    symbol = file.symbol(expr.key)
    return (Parent(symbol),) if symbol else ANY


def _type_argument(linker: Linker, file: File, expr: e.TypeArgument) -> Value:
    return union(
        members.type_argument(linker, file.rules, atom, expr.library_type, expr.position)
        for atom in linker.value(file, expr.of)
    )


def _concat(linker: Linker, file: File, expr: e.Concat) -> Value:
    texts = (linker.text(file, part) for part in expr.parts)
    return (String("".join("{}" if text is None else text for text in texts)[:1000]),)


def _items(linker: Linker, file: File, expr: e.Items) -> Value:
    items = (e.TypeArgument(x.of, "Iterable") if type(x) is e.Spread else x for x in expr.items)
    held = union(linker.value(file, item) for item in items)
    return linker.library_instance(file.rules, expr.library_type, held or ANY)


def _element(linker: Linker, file: File, expr: e.Element) -> Value:
    return union(
        atom.items[expr.position]
        if type(atom) is Row and -len(atom.items) <= expr.position < len(atom.items)
        else members.type_argument(linker, file.rules, atom, expr.otherwise, 0)
        for atom in linker.value(file, expr.of)
    )


def _narrowed(linker: Linker, file: File, expr: e.Narrowed) -> Value:
    targets = linker.value(file, expr.to)
    value = linker.value(file, expr.of)
    passing = tuple(
        atom
        for atom in value
        if any(members.is_subtype(linker, file.rules, atom, target) for target in targets)
    )
    if expr.holds:
        return passing or targets
    return tuple(atom for atom in value if atom not in passing)


def _assigned(linker: Linker, file: File, expr: e.Assigned) -> Value:
    value = linker.value(file, expr.value)
    known = value and all(map(generics.is_well_known, value))
    return value if known else linker.value(file, expr.declared)


_EVALUATE: dict[type, Callable[[Linker, File, Any], Value]] = {
    e.Unknown: lambda linker, file, expr: ANY,
    e.Spread: lambda linker, file, expr: ANY,
    e.Defined: _defined,
    e.Overloads: _overloads,
    e.Local: _local,
    e.Name: _name,
    e.Library: lambda linker, file, expr: linker.library(file.rules, expr.name) or ANY,
    e.Import: _import,
    e.Member: _member,
    e.Call: calls.result,
    e.Expected: calls.expected,
    e.ParameterOf: calls.parameter_of,
    e.Signature: lambda linker, file, expr: (Closure(file, expr),),
    e.Instance: _instance,
    e.TypeOf: _type_of,
    e.Either: lambda linker, file, expr: union(linker.resolve(file, x) for x in expr.options),
    e.This: _this,
    e.Super: _super,
    e.TypeParameter: lambda linker, file, x: (Generic(x.name, linker.value(file, x.bound)),),
    e.TypeArgument: _type_argument,
    e.Text: lambda linker, file, expr: (String(expr.value),),
    e.Concat: _concat,
    e.Items: _items,
    e.Tuple: lambda linker, file, expr: (Row(tuple(linker.value(file, x) for x in expr.items)),),
    e.Element: _element,
    e.Narrowed: _narrowed,
    e.Assigned: _assigned,
    e.Special: lambda linker, file, expr: file.rules.special(linker, file, expr),
}
