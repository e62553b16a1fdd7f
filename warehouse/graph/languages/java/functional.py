"""Lambdas and method references, which take their types from a functional interface."""

from collections.abc import Iterable, Iterator

from warehouse.graph.expressions import Call, Expected, Expr, Text, Tuple
from warehouse.graph.languages.java import inheritance
from warehouse.graph.languages.java.subtyping import boxed, is_known
from warehouse.graph.languages.java.types import METHOD
from warehouse.graph.linking import calls, generics, members
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import File, Symbol
from warehouse.graph.linking.rules import Rules
from warehouse.graph.linking.values import (
    ANY,
    Atom,
    Closure,
    Function,
    Generic,
    Object,
    Overloaded,
    Type,
    Value,
    union,
)

MOST_INFERENCE_DEPTH = 5
_OF_OBJECT = {"equals()", "hashCode()", "toString()"}


def is_function(atom: Atom) -> bool:
    return isinstance(atom, Closure | Function | Overloaded | Type)


def abstract_method(linker: Linker, atom: Atom) -> Function | None:
    """The method that a lambda implements, if `atom` is an instance of an interface."""
    if type(atom) is not Object or not inheritance.is_interface(atom):
        return None
    return linker.memo.get(("abstract", atom), None, _abstract_method, linker, atom)


def _abstract_method(linker: Linker, interface: Object) -> Function | None:
    line = members.ancestry(linker, interface)
    for name in _method_names(line):
        for each in inheritance.functions_in(inheritance.methods(linker, line, name, interface)):
            if "abstract" in each.symbol.definition.flags:
                return each
    return None


def _method_names(line: Iterable[Atom]) -> Iterator[str]:
    for each in line:
        if type(each) is Object:
            names = each.symbol.file.binding(f"{each.symbol.definition.key}.*")
            for name in names.items if type(names) is Tuple else ():
                if type(name) is Text and name.value.endswith(METHOD):
                    yield from {name.value} - _OF_OBJECT


def return_type(linker: Linker, function: Function) -> Value:
    file, signature = function.symbol.file, function.symbol.definition.signatures[0]
    return generics.substitute(linker.value(file, signature.returns), function.env)


def result_of(linker: Linker, function: Atom) -> Value:
    """What a lambda or a method reference gives back."""
    if type(function) is Closure:
        return linker.value(function.file, function.signature.returns)
    if type(function) is Type:
        return (function.instance,)
    results = {
        calls.result_without_arguments(linker, each.symbol.file, each)
        for each in inheritance.functions_in((function,))
    }
    return results.pop() if len(results) == 1 else ANY


def as_interface(linker: Linker, rules: Rules, function: Atom, interface: Symbol) -> Object | None:
    """A function as an instance of an interface, with the type arguments that its result shows."""
    method = abstract_method(linker, generics.own_instance(linker, interface))
    if method is None:
        return None
    known: dict[str, Value] = {}
    infer(linker, rules, return_type(linker, method), result_of(linker, function), known)
    parameters = generics.parameters_of(linker, interface)
    return Object(interface, tuple(known.get(each.name, ANY) for each in parameters))


def infer(
    linker: Linker,
    rules: Rules,
    declared: Value,
    given: Value,
    known: dict[str, Value],
    depth: int = 0,
) -> None:
    """Add to `known` what `given` shows about the type variables in `declared`."""
    if depth > MOST_INFERENCE_DEPTH:
        return
    match declared, given:
        case (Generic(name),), (atom, *_) if is_known(atom):
            known.setdefault(name, (boxed(linker, rules, atom),))
        case (Object(symbol, parts) as wanted,), (atom, *_) if parts:
            seen_as = members.as_ancestor(linker, rules, atom, symbol)
            if seen_as is None and type(atom) is Object:  # A result, against what is wanted of it.
                wider = members.as_ancestor(linker, rules, wanted, atom.symbol)
                parts, seen_as = (wider.arguments if wider else ()), atom
            for inner, held in zip(parts, seen_as.arguments if seen_as else (), strict=False):
                infer(linker, rules, inner, held, known, depth + 1)


def expected(linker: Linker, file: File, argument: Expected, wanted: Expr) -> Value:
    """The type of a call's parameter, given the other arguments and what is wanted of the call."""
    arguments = calls.Arguments(linker, file, argument.call)
    found = []
    for closure, returns in _callees(arguments):
        if parameter := calls.parameter_at(closure.signature, argument.position):
            known = dict(closure.env)
            declared = linker.value(closure.file, parameter.type)
            if any(each.name not in known for each in generics.variables_in(declared)):
                known = _inferred(arguments, closure, returns, linker.value(file, wanted))
            found.append(generics.specialize(declared, known))
    return union(found) or ANY


def with_nested_calls(function: Function, arguments: calls.Arguments) -> Function:
    """Settle the variables that hang on a generic argument, as in `collect(toList())`."""
    linker, file, symbol = arguments.linker, arguments.file, function.symbol
    known: dict[str, Value] = {}
    for each, argument in arguments.paired(symbol.definition.signatures[0]):
        if type(argument) is not Call or ANY not in _type_arguments(linker.value(file, argument)):
            continue
        declared = linker.value(symbol.file, each.type)
        wanted = generics.specialize(declared, dict(function.env))
        nested = calls.Arguments(linker, file, argument)
        for closure, returns in _callees(nested)[:1]:
            given = generics.specialize(returns, _inferred(nested, closure, returns, wanted))
            infer(linker, file.rules, declared, given, known)
    own = {each.name for each in generics.parameters_of(linker, symbol)} - dict(function.env).keys()
    return Function(symbol, (*function.env, *(x for x in known.items() if x[0] in own)))


def _type_arguments(value: Value) -> list[Value]:
    return [part for atom in value if type(atom) is Object for part in atom.arguments]


def _callees(arguments: calls.Arguments) -> list[tuple[Closure, Value]]:
    """Each signature that a call may use, with its result in terms of its open type variables."""
    linker = arguments.linker
    found: list[tuple[Closure, Value]] = []
    for callee in linker.value(arguments.file, arguments.call.callee):
        match callee:
            case Type(Object(symbol, ())):  # `new Box<>(…)`
                own = generics.own_instance(linker, symbol)
                closures = calls.closures(arguments, Type(own))
                found += [(Closure(each.file, each.signature), (own,)) for each in closures]
            case _:
                closures = calls.closures(arguments, callee)
                found += [(x, linker.value(x.file, x.signature.returns)) for x in closures]
    return found


def _inferred(
    arguments: calls.Arguments, closure: Closure, returns: Value, wanted: Value
) -> dict[str, Value]:
    linker, file = arguments.linker, arguments.file
    known = dict(closure.env)
    for each, given in arguments.paired(closure.signature):
        declared = linker.value(closure.file, each.type)
        infer(linker, file.rules, declared, linker.value(file, given), known)
    infer(linker, file.rules, returns, wanted, known)
    return known


def parameter(linker: Linker, file: File, interface: Expr, position: Text) -> Value:
    index = int(position.value)
    options = {
        inheritance.parameter_types(linker, method)[index]
        for method in _implemented(linker, file, interface)
        if index < len(method.symbol.definition.signatures[0].parameters)
    }
    return options.pop() or ANY if len(options) == 1 else ANY


def result(linker: Linker, file: File, interface: Expr) -> Value:
    return union(return_type(linker, x) for x in _implemented(linker, file, interface)) or ANY


def _implemented(linker: Linker, file: File, interface: Expr) -> Iterator[Function]:
    return filter(None, (abstract_method(linker, x) for x in linker.value(file, interface)))
