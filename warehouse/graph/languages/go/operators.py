"""The constructs of Go whose meaning depends on the types of their operands."""

from collections.abc import Callable

from warehouse.graph.expressions import Expr, Text
from warehouse.graph.linking import calls, generics, members
from warehouse.graph.linking.linker import Linker, instance_of
from warehouse.graph.linking.project import File
from warehouse.graph.linking.values import (
    ANY,
    ANYTHING,
    Atom,
    Closure,
    External,
    Function,
    Object,
    Row,
    String,
    Type,
    Value,
    union,
)
from warehouse.graph.lowering import MOST_TEXT_CHARACTERS


def _index(linker: Linker, file: File, of: Expr, *indexes: Expr) -> Value:
    """`a[b]` is a container's element, or a generic function or type with its arguments."""

    def type_arguments() -> tuple[Value, ...]:
        return tuple(union(map(instance_of, linker.value(file, each))) for each in indexes)

    def indexed(atom: Atom) -> Value:
        match atom:
            case Function(symbol):
                names = (each.name for each in generics.parameters_of(linker, symbol))
                return (Function(symbol, tuple(zip(names, type_arguments(), strict=False))),)
            case Type():
                return tuple(map(Type, instance_of(atom, type_arguments())))
            case External(_, steps) if steps.count(".") == 1 and "(" not in steps:
                return (atom,)
        return members.type_argument(linker, file.rules, atom, "container", 1)

    return union(map(indexed, linker.value(file, of)))


def _range(linker: Linker, file: File, of: Expr, position: Text) -> Value:
    """The first or second variable of a loop, over a container or over a function."""
    index = int(position.value)

    def yielded(atom: Atom) -> Value:
        for callback in _parameter(linker, file, atom, 0):
            return _parameter(linker, file, callback, index) or ANY
        return members.type_argument(linker, file.rules, atom, "container", index)

    return union(map(yielded, linker.value(file, of)))


def _parameter(linker: Linker, file: File, function: Atom, position: int) -> Value:
    """Empty unless `function` is one, and takes that many."""
    for each in (function, *calls.call_members(linker, file, function)):
        if type(each) is Function and each.symbol.definition.signatures:
            each = Closure(each.symbol.file, each.symbol.definition.signatures[0], each.env)
        if type(each) is Closure and (parameter := calls.parameter_at(each.signature, position)):
            return generics.substitute(linker.value(each.file, parameter.type), each.env)
    return ()


def _first(linker: Linker, file: File, results: Expr) -> Value:
    """The first of a call's results. For a call to outside, the call stands for it."""
    return union(x.items[0] if type(x) is Row else (x,) for x in linker.value(file, results))


def _key(linker: Linker, file: File, literal: Expr, name: Text, otherwise: Expr) -> Value:
    def keyed(atom: Atom) -> Value:
        line = members.ancestry(linker, atom) if type(atom) is Object else ()
        if any(type(each) is Object and _is_own_struct(each) for each in line):
            return members.member(linker, file.rules, atom, name.value)
        return linker.resolve(file, otherwise) if line else ANY

    return union(map(keyed, linker.value(file, literal)))


def _is_own_struct(instance: Object) -> bool:
    return instance.symbol.definition.kind == "struct" and bool(instance.symbol.file.path)


def _plus(linker: Linker, file: File, left: Expr, right: Expr) -> Value:
    atoms = (*linker.value(file, left)[:1], *linker.value(file, right)[:1])
    for atom in atoms:
        if type(atom) is Object and atom.symbol.file.path:
            return (atom,)
    if any(type(atom) is String for atom in atoms):
        text = "".join(atom.text if type(atom) is String else "{}" for atom in atoms)
        return (String(text[:MOST_TEXT_CHARACTERS]),)
    return next(((atom,) for atom in atoms if atom is not ANYTHING), ANY)


def _type_parameter(linker: Linker, file: File, owner: Expr, position: Text) -> Value:
    index = int(position.value)
    for atom in linker.value(file, owner):
        if type(atom) is Type and type(atom.instance) is Object:
            return generics.parameters_of(linker, atom.instance.symbol)[index : index + 1] or ANY
    return ANY


EVALUATE: dict[str, Callable[..., Value]] = {
    "index": _index,
    "range": _range,
    "first": _first,
    "key": _key,
    "+": _plus,
    "type parameter": _type_parameter,
}
