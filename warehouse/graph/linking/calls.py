"""What a call reaches, and what it returns."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from warehouse.graph.expressions import (
    UNKNOWN,
    Call,
    Expected,
    Parameter,
    ParameterOf,
    Signature,
    Spread,
)
from warehouse.graph.linking import generics, members
from warehouse.graph.linking.values import (
    ANY,
    ANYTHING,
    Atom,
    Closure,
    External,
    Function,
    Generic,
    Object,
    Overloaded,
    Row,
    String,
    Type,
    Value,
    union,
)

if TYPE_CHECKING:
    from warehouse.graph.expressions import Expr
    from warehouse.graph.linking.linker import Linker
    from warehouse.graph.linking.project import File

MOST_UNIFY_DEPTH = 4
_ANY_CALL = Call(UNKNOWN, (Spread(UNKNOWN),))


class Arguments:
    """A call's arguments, evaluated only if something depends on them."""

    def __init__(self, linker: Linker, file: File, call: Call) -> None:
        self.linker = linker
        self.file = file
        self.call = call

    def values(self) -> list[Value]:
        return [self.linker.value(self.file, argument) for argument in self.call.arguments]

    def fit_count(self, signature: Signature) -> bool:
        if any(type(argument) is Spread for argument in self.call.arguments):
            return True
        parameters = signature.parameters
        given = len(self.call.arguments) + len(self.call.keywords)
        required = sum(not (each.optional or each.variadic) for each in parameters)
        return required <= given and (
            given <= len(parameters) or any(p.variadic for p in parameters)
        )

    def paired(self, signature: Signature) -> Iterator[tuple[Parameter, Expr]]:
        for position, argument in enumerate(self.call.arguments):
            if type(argument) is Spread or not (parameter := parameter_at(signature, position)):
                break
            yield parameter, argument
        for name, argument in self.call.keywords:
            yield from ((each, argument) for each in signature.parameters if each.name == name)


def parameter_at(signature: Signature, position: int) -> Parameter | None:
    for index, parameter in enumerate(signature.parameters):
        if index == position or parameter.variadic:
            return parameter
    return None


def result(linker: Linker, file: File, call: Call) -> Value:
    callees = linker.value(file, call.callee)
    if callees == ANY:
        return ANY
    return linker.memo.get((file, call), (), _result, Arguments(linker, file, call), callees)


def result_without_arguments(linker: Linker, file: File, callee: Atom) -> Value:
    return _result_of(Arguments(linker, file, _ANY_CALL), callee)


def signatures_of(linker: Linker, file: File, callee: Atom) -> list[Closure]:
    return closures(Arguments(linker, file, _ANY_CALL), callee)


def _result(arguments: Arguments, callees: Value) -> Value:
    return union(_result_of(arguments, callee) for callee in callees)


def _result_of(arguments: Arguments, callee: Atom) -> Value:
    match callee:
        case External():
            return (callee.then("()"),)
        case Type(Object(symbol, ()) as instance) if symbol.definition.type_parameters:
            return (_constructed(arguments, instance),)
        case Type(instance):
            return (instance,)
    return union(_returned(arguments, each) for each in closures(arguments, callee)) or ANY


def _returned(arguments: Arguments, closure: Closure) -> Value:
    returned = _declared_return(arguments.linker, closure)
    known = dict(closure.env)
    open_ended = any(type(atom) is Closure for atom in returned)
    if open_ended or any(each.name not in known for each in generics.variables_in(returned)):
        known = _inferred(arguments, closure)
    return generics.specialize(returned, known)


def _declared_return(linker: Linker, closure: Closure) -> Value:
    file, returns = closure.file, closure.signature.returns
    return linker.memo.get(("returns", file, returns), (), linker.value, file, returns)


def _constructed(arguments: Arguments, instance: Object) -> Object:
    """An instance of a generic class, with the type arguments that its constructor is given."""
    linker, symbol = arguments.linker, instance.symbol
    known: dict[str, Value] = {}
    for constructor in symbol.file.rules.constructors(
        linker, generics.own_instance(linker, symbol)
    ):
        for closure in closures(arguments, constructor):
            for parameter, argument in arguments.paired(closure.signature):
                declared = generics.substitute(
                    linker.value(closure.file, parameter.type), closure.env
                )
                _unify(arguments, declared, linker.value(arguments.file, argument), known)
    parameters = generics.parameters_of(linker, symbol)
    return Object(symbol, tuple(known.get(each.name, each.bound) for each in parameters))


def closures(arguments: Arguments, callee: Atom) -> list[Closure]:
    """The signatures that calling `callee` with these arguments may use."""
    linker, rules = arguments.linker, arguments.file.rules
    match callee:
        case Closure():
            return [callee]
        case Function(symbol, env):
            signatures = symbol.definition.signatures
            return _first_fit(arguments, [Closure(symbol.file, each, env) for each in signatures])
        case Overloaded(functions):
            chosen = rules.choose_overload(linker, functions, arguments)
            return [each for function in chosen for each in closures(arguments, function)]
        case Type(Object() as instance):
            inner = rules.constructors(linker, instance)
        case _:
            inner = call_members(linker, arguments.file, callee)
            if type(callee) is Object and all(type(atom) is Closure for atom in inner):
                return _first_fit(arguments, [atom for atom in inner if type(atom) is Closure])
    callables = (atom for atom in inner if isinstance(atom, Closure | Function | Overloaded))
    return [each for atom in callables for each in closures(arguments, atom)]


def _first_fit(arguments: Arguments, overloads: list[Closure]) -> list[Closure]:
    if len(overloads) < 2:
        return overloads
    return [next((each for each in overloads if _accepts(arguments, each)), overloads[-1])]


def call_members(linker: Linker, file: File, callee: Atom) -> Value:
    """What makes an instance callable: a function type among its ancestors, or a call method."""
    if not isinstance(callee, Object | Generic):
        return ()
    lines = members.lines(linker, file.rules, callee)
    if inherited := tuple(atom for line in lines for atom in line if type(atom) is Closure):
        return inherited
    name = file.rules.call_method
    return linker.force(members.member(linker, file.rules, callee, name)) if name else ()


def _accepts(arguments: Arguments, closure: Closure) -> bool:
    """False only if the count is wrong, or an argument is clearly of another type."""
    linker = arguments.linker
    if not arguments.fit_count(closure.signature):
        return False
    for parameter, argument in arguments.paired(closure.signature):
        wanted = linker.value(closure.file, parameter.type)
        given = linker.value(arguments.file, argument)
        if wanted and given and not any(_may_be(arguments, a, b) for a in given for b in wanted):
            return False
    return True


def _may_be(arguments: Arguments, given: Atom, wanted: Atom) -> bool:
    linker, file = arguments.linker, arguments.file
    if type(given) is String and type(wanted) is String:
        return given == wanted
    if _is_nominal(given) and _is_nominal(wanted):
        return members.is_subtype(linker, file.rules, given, wanted)
    if type(wanted) is Closure and isinstance(given, Object | String):
        return bool(call_members(linker, file, given))
    if isinstance(given, Closure | Function) and _is_nominal(wanted):
        return bool(call_members(linker, file, wanted))
    return True


def _is_nominal(atom: Atom) -> bool:
    if type(atom) is Object:
        return atom.symbol.definition.kind != "interface"
    return type(atom) is String


def _inferred(arguments: Arguments, closure: Closure) -> dict[str, Value]:
    """The closure's own type variables, plus those that the arguments settle."""
    linker = arguments.linker
    known: dict[str, Value] = {}
    for parameter, argument in arguments.paired(closure.signature):
        declared = linker.value(closure.file, parameter.type)
        if any(type(atom) is Closure for atom in declared) or any(generics.variables_in(declared)):
            _unify(arguments, declared, linker.value(arguments.file, argument), known)
    return known | dict(closure.env)


def _unify(
    arguments: Arguments, declared: Value, given: Value, known: dict[str, Value], depth: int = 0
) -> None:
    if not given or given == ANY or depth > MOST_UNIFY_DEPTH:
        return
    for wanted in declared:
        if type(wanted) is Generic:
            known.setdefault(wanted.name, given)
            continue
        for atom in given:
            for inner_declared, inner_given in _matching_parts(arguments, wanted, atom):
                _unify(arguments, inner_declared, inner_given, known, depth + 1)


def _matching_parts(arguments: Arguments, wanted: Atom, atom: Atom) -> list[tuple[Value, Value]]:
    linker = arguments.linker
    match wanted, atom:
        case Type(inner), Type(instance):
            return [((inner,), (instance,))]
        case Row(items), Row(given):
            return list(zip(items, given, strict=False))
        case Object(symbol, parts), _ if parts:
            seen_as = members.as_ancestor(linker, arguments.file.rules, atom, symbol)
            return list(zip(parts, seen_as.arguments, strict=False)) if seen_as else []
        case Closure(), Closure() | Function() | Type() | Object():
            declared = generics.substitute(_declared_return(linker, wanted), wanted.env)
            return [(declared, result_without_arguments(linker, arguments.file, atom))]
    return []


def expected(linker: Linker, file: File, expr: Expected, wanted: Expr = UNKNOWN) -> Value:
    """`wanted` is the type that the call's result must have. It settles what arguments do not."""
    arguments = Arguments(linker, file, expr.call)
    found = []
    for callee in linker.value(file, expr.call.callee):
        for closure in closures(arguments, callee):
            if parameter := parameter_at(closure.signature, expr.position):
                declared = linker.value(closure.file, parameter.type)
                known = _inferred(arguments, closure)
                if wanted is not UNKNOWN:
                    returned = _declared_return(linker, closure)
                    if any(each.name not in known for each in generics.variables_in(returned)):
                        _unify(arguments, returned, linker.value(file, wanted), known)
                found.append(generics.specialize(declared, known))
    return union(found) or ANY


def parameter_of(linker: Linker, file: File, expr: ParameterOf) -> Value:
    arguments = Arguments(linker, file, _ANY_CALL)
    found = []
    for function in linker.value(file, expr.function):
        for closure in closures(arguments, function) if function is not ANYTHING else ():
            if parameter := parameter_at(closure.signature, expr.position):
                declared = linker.value(closure.file, parameter.type)
                found.append(generics.specialize(declared, dict(closure.env)))
    return union(found) or ANY
