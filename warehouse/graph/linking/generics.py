"""Type variables: what they stand for, and putting that in their place."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import TYPE_CHECKING

from msgspec.structs import replace

from warehouse.graph.linking.values import (
    ANY,
    ANYTHING,
    SELF,
    Atom,
    Closure,
    Env,
    Function,
    Generic,
    Object,
    Overloaded,
    Row,
    Slot,
    String,
    Type,
    Value,
    union,
)

if TYPE_CHECKING:
    from warehouse.graph.linking.linker import Linker
    from warehouse.graph.linking.project import Symbol


def parameters_of(linker: Linker, symbol: Symbol) -> tuple[Generic, ...]:
    if not symbol.definition.type_parameters:
        return ()
    return linker.memo.get(("parameters", symbol), (), _parameters, linker, symbol)


def _parameters(linker: Linker, symbol: Symbol) -> tuple[Generic, ...]:
    values = (linker.value(symbol.file, expr) for expr in symbol.definition.type_parameters)
    return tuple({each.name: each for value in values for each in variables_in(value)}.values())


def own_instance(linker: Linker, symbol: Symbol) -> Object:
    """An instance as the class's own methods see it."""
    return Object(symbol, tuple((each,) for each in parameters_of(linker, symbol)))


def bind_parameters(linker: Linker, symbol: Symbol, arguments: tuple[Value, ...]) -> Env:
    parameters = parameters_of(linker, symbol)
    return tuple(
        (parameter.name, parameter.bound if argument is None else argument)
        for parameter, argument in zip_longest(parameters, arguments[: len(parameters)])
    )


def variables_in(value: Value) -> Iterator[Generic]:
    for atom in value:
        if type(atom) is Generic:
            yield atom
        elif type(atom) is Type:
            yield from variables_in((atom.instance,))
        else:
            for part in _parts(atom):
                yield from variables_in(part)


def is_well_known(atom: Atom) -> bool:
    if type(atom) is Object and len(atom.arguments) < len(atom.symbol.definition.type_parameters):
        return False
    parts_known = all(part and all(map(is_well_known, part)) for part in _parts(atom))
    return parts_known and isinstance(atom, Object | Generic | String | Row | Type | Function)


def substitute(value: Value, env: Env) -> Value:
    return _substitute(value, dict(env), erase=False) if env else value


def specialize(value: Value, known: Mapping[str, Value]) -> Value:
    """Like `substitute`, but a variable that is not known becomes its bound."""
    return _substitute(value, known, erase=True)


def _parts(atom: Atom) -> tuple[Value, ...]:
    return atom.arguments if type(atom) is Object else atom.items if type(atom) is Row else ()


def _substitute(value: Value, known: Mapping[str, Value], erase: bool) -> Value:
    if len(value) == 1:
        return _in_atom(value[0], known, erase)
    return union(_in_atom(atom, known, erase) for atom in value)


def _in_atom(atom: Atom, known: Mapping[str, Value], erase: bool) -> Value:
    match atom:
        case Generic(name, bound):
            return known.get(name, _substitute(bound, {}, erase) or ANY if erase else (atom,))
        case Object(symbol, arguments) if arguments:
            return (Object(symbol, tuple(_substitute(x, known, erase) for x in arguments)),)
        case Row(items):
            return (Row(tuple(_substitute(x, known, erase) for x in items)),)
        case Type(instance):
            return tuple(x if x is ANYTHING else Type(x) for x in _in_atom(instance, known, erase))
        case Closure(env=env):
            inner = {name: _substitute(x, known, erase) for name, x in env}
            return (replace(atom, env=tuple((dict(known) | inner).items())),)
        case Function(env=env) | Slot(env=env) if env:
            return (replace(atom, env=tuple((n, _substitute(x, known, erase)) for n, x in env)),)
    return (atom,)


def with_env(value: Value, env: Env) -> Value:
    """A class's own member, as seen through a receiver."""
    return tuple(seen for atom in value for seen in _through(atom, env))


def _through(atom: Atom, env: Env) -> Value:
    if isinstance(atom, Function | Slot):
        return (atom if atom.env else type(atom)(atom.symbol, env),)
    if type(atom) is Overloaded:
        return (Overloaded(tuple(Function(each.symbol, env) for each in atom.options)),)
    # A member with no definition of its own was written where SELF meant something else.
    return substitute((atom,), tuple(each for each in env if each[0] != SELF))
