"""The constructs of Java whose meaning depends on the types of their operands."""

from collections.abc import Callable

from warehouse.graph.expressions import UNKNOWN, Expr, Name, Parameter, Signature
from warehouse.graph.languages.java import functional, inheritance, names
from warehouse.graph.languages.java.subtyping import (
    BOXES,
    NUMBERS,
    UNBOXED,
    boxed,
    is_known,
    library_name,
)
from warehouse.graph.linking import generics, members
from warehouse.graph.linking.linker import Linker, instance_of
from warehouse.graph.linking.project import File
from warehouse.graph.linking.values import (
    ANY,
    Atom,
    Closure,
    Function,
    Generic,
    Object,
    Overloaded,
    Parent,
    String,
    Type,
    Value,
    union,
)
from warehouse.graph.lowering import MOST_TEXT_CHARACTERS

_ANY_FUNCTION = Signature((Parameter("", UNKNOWN, variadic=True),), UNKNOWN)


def _variable(linker: Linker, file: File, name: Name) -> Value:
    return linker.memo.get((file, "variable", name), (), names.find_variable, linker, file, name)


def _case(linker: Linker, file: File, subject: Expr, label: Name) -> Value:
    """A label is a constant of the enum that is switched on, or else one in scope."""
    match value := linker.value(file, subject):
        case (Object(symbol) as instance,) if symbol.definition.kind == "enum":
            return members.member(linker, file.rules, instance, label.name)
    return ANY if value == ANY else _variable(linker, file, label)


def _qualified_this(linker: Linker, file: File, named: Expr) -> Value:
    match linker.value(file, named):
        case (Type(Object(symbol)),):
            return (generics.own_instance(linker, symbol),)
    return ANY


def _qualified_super(linker: Linker, file: File, named: Expr) -> Value:
    """`Interface.super` is that interface; `Outer.super` is the parent of an enclosing class."""
    match value := linker.value(file, named):
        case (Type(Object(symbol)),) if symbol.definition.kind != "interface":
            return (Parent(symbol),)
    return union(map(instance_of, value))


def _constructor(linker: Linker, file: File, of: Expr) -> Value:
    match linker.value(file, of):
        case (Generic(_, (Object() as instance,)),):
            return file.rules.constructors(linker, instance) or (Closure(file, _ANY_FUNCTION),)
        case (Parent() as parent,):
            base = inheritance.line_of(linker, file.rules, parent)[0]
            return file.rules.constructors(linker, base) if type(base) is Object else ANY
    return ANY


def _function(linker: Linker, file: File, method: Expr) -> Value:
    found = tuple(filter(functional.is_function, linker.value(file, method)))
    return found[:1] or (Closure(file, _ANY_FUNCTION),)


def _type_arguments(linker: Linker, file: File, method: Expr, *arguments: Expr) -> Value:
    values = [linker.value(file, each) for each in arguments]

    def applied(function: Function) -> Function:
        variables = (each.name for each in generics.parameters_of(linker, function.symbol))
        return Function(function.symbol, (*function.env, *zip(variables, values, strict=False)))

    match found := linker.value(file, method):
        case (Function() as function,):
            return (applied(function),)
        case (Overloaded(options),):
            return (Overloaded(tuple(map(applied, options))),)
    return found


def _element(linker: Linker, file: File, iterated: Expr) -> Value:
    return union(
        members.type_argument(
            linker, file.rules, atom, "array" if library_name(atom) == "array" else "Iterable", 0
        )
        for atom in linker.value(file, iterated)
    )


def _plus(linker: Linker, file: File, left: Expr, right: Expr) -> Value:
    operands = [linker.value(file, left), linker.value(file, right)]
    if any(library_name(atom) == "String" for value in operands for atom in value):
        texts = (x.text if type(x) is String else "{}" for x, *_ in filter(None, operands))
        return (String("".join(texts)[:MOST_TEXT_CHARACTERS]),)
    return _promoted(linker, file, operands) if all(map(_primitive, operands)) else ANY


def _arithmetic(linker: Linker, file: File, left: Expr, right: Expr) -> Value:
    return _promoted(linker, file, [linker.value(file, left), linker.value(file, right)])


def _promoted(linker: Linker, file: File, operands: list[Value]) -> Value:
    found = list(map(_primitive, operands))
    if "boolean" in found:
        return linker.library_instance(file.rules, "boolean")
    if not all(found) and "double" not in found:
        return ANY
    return linker.library_instance(file.rules, max("int", *filter(None, found), key=NUMBERS.index))


def _primitive(value: Value) -> str:
    name = library_name(value[0]) if len(value) == 1 else ""
    return name if name in BOXES else UNBOXED.get(name, "")


def _common(linker: Linker, file: File, *options: Expr) -> Value:
    """The type of a conditional: the nearest that all of its branches have."""
    values = [linker.value(file, each) for each in options]
    atoms = union(values)
    if len(atoms) <= 1 and all(values):
        return atoms
    if all(map(_primitive, values)):
        found = set(map(_primitive, values))
        if len(found) == 1 or found == {"char", "int"}:  # Most likely a char and a small constant.
            return linker.library_instance(file.rules, min(found))
        return _promoted(linker, file, values)
    if not all(map(is_known, atoms)):
        return ANY
    lines = [inheritance.line_of(linker, file.rules, boxed(linker, file.rules, x)) for x in atoms]
    return _nearest_shared(lines) if lines else ()


def _nearest_shared(lines: list[list[Atom]]) -> Value:
    shared = set.intersection(*(set(map(members.identity, line)) for line in lines))
    found = [each for each in lines[0] if members.identity(each) in shared]
    if nearer := [each for each in found if library_name(each) != "Object"]:
        return (nearer[0],)
    return tuple(found[:1]) if all(type(x) is Object for line in lines for x in line) else ANY


EVALUATE: dict[str, Callable[..., Value]] = {
    "variable": _variable,
    "case": _case,
    "qualified this": _qualified_this,
    "qualified super": _qualified_super,
    "constructor": _constructor,
    "function": _function,
    "type arguments": _type_arguments,
    "element": _element,
    "+": _plus,
    "arithmetic": _arithmetic,
    "common": _common,
    "expected": functional.expected,
    "parameter": functional.parameter,
    "result": functional.result,
}
