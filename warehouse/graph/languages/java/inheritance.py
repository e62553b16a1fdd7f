"""The members that a Java class has, its ancestors' included."""

from collections.abc import Iterator, Sequence

from warehouse.graph.languages.java.subtyping import erasure
from warehouse.graph.languages.java.types import TYPE, WILDCARD
from warehouse.graph.linking import generics, members
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import Symbol
from warehouse.graph.linking.rules import Rules
from warehouse.graph.linking.values import (
    ANY,
    SELF,
    Atom,
    Env,
    Function,
    Generic,
    Object,
    Overloaded,
    Parent,
    Value,
)

# Marks methods that an ancestor from outside may overload: the arguments must be checked.
OPEN = ("open", ANY)
_WILDCARD = (Generic(WILDCARD.name, ANY),)


def line_of(linker: Linker, rules: Rules, atom: Atom) -> list[Atom]:
    """Where members are looked for: classes, then `Object`, then interfaces."""
    if type(atom) is Parent:
        return line_of(linker, rules, _superclass(linker, rules, atom.symbol))
    if type(atom) is Object and _WILDCARD in atom.arguments:
        atom = Object(atom.symbol, tuple(value for _, value in env_of(linker, atom)))
    line = [each for line in members.lines(linker, rules, atom) for each in line]
    interfaces = (index for index, each in enumerate(line) if is_interface(each))
    position = next(interfaces, 0) or len(line)
    line[position:position] = linker.library_instance(rules, "Object")
    return line


def _superclass(linker: Linker, rules: Rules, symbol: Symbol) -> Atom:
    ancestors = members.ancestry(linker, generics.own_instance(linker, symbol))[1:]
    classes = (each for each in ancestors if not is_interface(each))
    return next(classes, None) or linker.library_instance(rules, "Object")[0]


def is_interface(atom: Atom) -> bool:
    return type(atom) is Object and atom.symbol.definition.kind == "interface"


def env_of(linker: Linker, instance: Object) -> Env:
    """What a class's type variables stand for. A wildcard stands for its variable's bound."""
    parameters = generics.parameters_of(linker, instance.symbol)
    env = generics.bind_parameters(linker, instance.symbol, instance.arguments)
    return tuple(
        (name, parameter.bound if value == _WILDCARD and parameter.bound != ANY else value)
        for parameter, (name, value) in zip(parameters, env, strict=True)
    )


def _declared(linker: Linker, line: Sequence[Atom], name: str) -> Iterator[tuple[Object, Value]]:
    for ancestor in line:
        if type(ancestor) is Object:
            symbol = ancestor.symbol
            if found := linker.bound(symbol.file, f"{symbol.definition.key}.{name}"):
                yield ancestor, found


def field(linker: Linker, line: Sequence[Atom], name: str) -> Value:
    for ancestor, found in _declared(linker, line, name):
        symbol = getattr(found[0], "symbol", None)
        if ancestor is line[0] or not symbol or "private" not in symbol.definition.flags:
            return generics.with_env(found, env_of(linker, ancestor))
    return ()


def field_or_type(linker: Linker, rules: Rules, receiver: Atom, name: str) -> Value:
    if type(receiver) is not Object:
        return field(linker, line_of(linker, rules, receiver), name)
    return (
        field(linker, [receiver], name)
        or _own_type(linker, receiver, name)
        or field(linker, members.ancestry(linker, receiver), name)
        or nested_type(linker, receiver, name)
    )


def nested_type(linker: Linker, instance: Object, name: str) -> Value:
    if own := _own_type(linker, instance, name):
        return own
    ancestors = members.ancestry(linker, instance)
    return next((found for _, found in _declared(linker, ancestors, TYPE + name)), ())


def _own_type(linker: Linker, instance: Object, name: str) -> Value:
    """Found without a look at the class's header, which may well name it."""
    symbol = instance.symbol
    return linker.bound(symbol.file, f"{symbol.definition.key}.{TYPE}{name}")


def methods(linker: Linker, line: Sequence[Atom], name: str, receiver: Atom) -> Value:
    """Every overload of `name` that is not overridden."""
    is_open = any(type(each) is not Object or _is_abridged(each.symbol) for each in line)
    options: list[Function] = []
    for ancestor, found in _declared(linker, line, name):
        env = (*env_of(linker, ancestor), (SELF, (receiver,)), *([OPEN] if is_open else []))
        own = [seen_through(linker, each.symbol, env) for each in functions_in(found)]
        if ancestor is not line[0] and type(receiver) is not Parent:
            own = [each for each in own if _is_inherited(each.symbol, ancestor)]
        options += [x for x in own if not any(same_parameters(linker, y, x) for y in options)]
    if len(options) > 1 or (options and is_open):
        return (Overloaded(tuple(options)),)
    return tuple(options)


def _is_abridged(symbol: Symbol) -> bool:
    return not symbol.file.path and symbol.definition.name != "Object"


def _is_inherited(method: Symbol, owner: Object) -> bool:
    flags = method.definition.flags
    return "private" not in flags and not ("static" in flags and is_interface(owner))


def seen_through(linker: Linker, method: Symbol, env: Env) -> Function:
    """A method's own type variables hide those of its class."""
    if own := {each.name for each in generics.parameters_of(linker, method)}:
        env = tuple(pair for pair in env if pair[0] not in own)
    return Function(method, env)


def functions_in(value: Value) -> Iterator[Function]:
    for atom in value:
        if type(atom) is Overloaded:
            yield from atom.options
        elif type(atom) is Function:
            yield atom


def parameter_types(linker: Linker, function: Function) -> list[Value]:
    """A last parameter `T...` is given as `T[]`."""
    return [generics.substitute(x, function.env) for x in _declared_types(linker, function.symbol)]


def _declared_types(linker: Linker, method: Symbol) -> list[Value]:
    def evaluate() -> list[Value]:
        file, types = method.file, []
        for each in method.definition.signatures[0].parameters:
            value = linker.value(file, each.type)
            types.append(
                linker.library_instance(file.rules, "array", value) if each.variadic else value
            )
        return types

    unknown = [ANY] * len(method.definition.signatures[0].parameters)
    return linker.memo.get(("parameter types", method), unknown, evaluate)


def same_parameters(linker: Linker, method: Function, inherited: Function) -> bool:
    declared = _declared_types(linker, method.symbol)
    other = _declared_types(linker, inherited.symbol)
    if len(declared) != len(other):
        return False
    if list(map(erasure, declared)) == list(map(erasure, other)):
        return True
    # As the method's own class sees the ancestor, whatever arguments the receiver has.
    owner = method.symbol.file.symbol(method.symbol.definition.parent)
    base = inherited.symbol.file.symbol(inherited.symbol.definition.parent)
    if owner and base:
        this = generics.own_instance(linker, owner)
        if seen_as := members.as_ancestor(linker, owner.file.rules, this, base):
            method = Function(method.symbol)
            inherited = seen_through(linker, inherited.symbol, env_of(linker, seen_as))
    ours, theirs = parameter_types(linker, method), parameter_types(linker, inherited)
    return list(map(erasure, ours)) == list(map(erasure, theirs))
