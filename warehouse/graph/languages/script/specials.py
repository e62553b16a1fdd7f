"""The meaning of each `Special` that the lowering writes."""

from collections.abc import Callable
from functools import partial

from warehouse.graph import expressions as e
from warehouse.graph.languages.script.vocabulary import INDEX, WHOLE_EXPORT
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
    Module,
    Object,
    Row,
    String,
    Type,
    Value,
    union,
)

_PRIMITIVES = {"String": "string", "Number": "number", "Boolean": "boolean"}


def evaluate(linker: Linker, file: File, expr: e.Special) -> Value:
    if expr.name == "is":
        return linker.library_instance(file.rules, "Boolean")
    if expr.name == "expected" and type(argument := expr.operands[0]) is e.Expected:
        return calls.expected(linker, file, argument, expr.operands[1])
    if expr.name in ("first known", "declared"):  # The second operand is seldom needed.
        choose = _first_known if expr.name == "first known" else _declared
        return choose(linker, file, linker.value(file, expr.operands[0]), expr.operands[1])
    subject, *operands = (linker.value(file, each) for each in expr.operands)
    test = expr.name.removeprefix("not ")
    holds = test == expr.name
    if test == "guarded":
        return _guarded(linker, file, subject, operands[0], holds)
    if test in _TESTS:
        if len(subject) < 2:
            return subject
        passes = partial(_TESTS[test], linker, file)
        return tuple(x for x in subject if passes(x, *operands) in (holds, None)) or subject
    return union(_OPERATIONS[expr.name](linker, file, atom, *operands) for atom in subject)


def _first_known(linker: Linker, file: File, preferred: Value, otherwise: e.Expr) -> Value:
    return linker.value(file, otherwise) if preferred in ((), ANY) else preferred


def _declared(linker: Linker, file: File, declared: Value, initial: e.Expr) -> Value:
    """An annotated constant: its value picks from a union, and supplies a string's text."""
    is_text = [_type_name(linker, file, atom) for atom in declared] == ["string"]
    if len(declared) < 2 and not is_text:
        return declared
    value = linker.value(file, initial)
    if is_text:
        return value if value and all(type(atom) is String for atom in value) else declared
    fits = partial(members.is_subtype, linker, file.rules)
    if not all(any(fits(atom, option) for option in declared) for atom in value):
        return declared
    return tuple(option for option in declared if any(fits(x, option) for x in value)) or declared


def _require(linker: Linker, file: File, module: Atom) -> Value:
    if type(module) is Module and module.file:
        return linker.bound(module.file, WHOLE_EXPORT) or (module,)
    return (module,)


def _await(linker: Linker, file: File, atom: Atom) -> Value:
    if type(atom) is not Object:
        return (atom,)
    match linker.library(file.rules, "type PromiseLike"):
        case (Type(Object(symbol)),) if x := members.as_ancestor(linker, file.rules, atom, symbol):
            return union(_await(linker, file, y) for y in x.arguments[0]) if x.arguments else ANY
    return (atom,)


def _index(linker: Linker, file: File, atom: Atom, keys: Value) -> Value:
    match keys:
        case (String(text),) if not text.isdecimal():
            return linker.force(members.member(linker, file.rules, atom, text))
        case (String(text),) if type(atom) is Row and len(text) < 3 and int(text) < len(atom.items):
            return atom.items[int(text)]
    if type(atom) is External:
        return (atom.then("[]"),)
    return linker.force(members.member(linker, file.rules, atom, INDEX))


def _apply(linker: Linker, file: File, callee: Atom, *types: Value) -> Value:
    """`f<T>` and `Class<T>`."""
    if type(callee) is Function:
        given = generics.bind_parameters(linker, callee.symbol, types)[: len(types)]
        return (Function(callee.symbol, (*callee.env, *given)),)
    return tuple(map(Type, instance_of(callee, types))) if type(callee) is Type else (callee,)


def _extend(linker: Linker, file: File, base: Atom, *types: Value) -> Value:
    """An instance of what a class extends, which may be any constructor."""
    if isinstance(base, Type | External):
        return instance_of(base, types)
    if type(base) is Function:
        return (Object(base.symbol),)
    return calls.result_without_arguments(linker, file, base)


def _receiver(linker: Linker, file: File, function: Atom) -> Value:
    """The `this` that a function type declares."""
    if type(function) is Closure:
        for parameter in function.signature.parameters[-1:]:
            if parameter.name == "this":
                declared = linker.value(function.file, parameter.type)
                return generics.specialize(declared, dict(function.env))
    return ANY


def _guarded(linker: Linker, file: File, subject: Value, guards: Value, holds: bool) -> Value:
    """`subject`, after a call to a function that may return `subject is T`."""
    match calls.signatures_of(linker, file, guards[0]) if len(guards) == 1 else ():
        case [Closure(home, e.Signature(taken, e.Special("is", (e.Text(name), tested))), env)] if (
            name == (taken[0].name if taken else "this")
        ):
            targets = generics.specialize(linker.value(home, tested), dict(env))
            fits = partial(members.is_subtype, linker, file.rules)
            passing = tuple(x for x in subject if any(fits(x, target) for target in targets))
            if not holds:
                return tuple(atom for atom in subject if atom not in passing)
            return passing or (subject if targets == ANY else targets)
    return subject


# A test gives None where it cannot tell, and then the atom stays on both sides.


def _is_of_type(linker: Linker, file: File, atom: Atom, names: Value) -> bool | None:
    name = _type_name(linker, file, atom)
    return String(name) in names if name and all(type(x) is String for x in names) else None


def _type_name(linker: Linker, file: File, atom: Atom) -> str | None:
    """What `typeof` gives."""
    match atom:
        case String():
            return "string"
        case Function() | Closure() | Type():
            return "function"
        case Object(symbol) if not symbol.file.path:
            return _PRIMITIVES.get(symbol.definition.name, "object")
        case Object(symbol) if symbol.definition.kind != "enum":
            return "function" if calls.signatures_of(linker, file, atom) else "object"
    return None


def _is_tagged(linker: Linker, file: File, atom: Atom, tag: Value, wanted: Value) -> bool | None:
    held = _index(linker, file, atom, tag)
    if not held or not wanted or any(type(each) is not String for each in (*held, *wanted)):
        return None
    matches = {each in wanted for each in held}
    return matches.pop() if len(matches) == 1 else None


def _has(linker: Linker, file: File, atom: Atom, key: Value) -> bool | None:
    if type(atom) is not Object or type(key[0]) is not String:
        return None
    found = members.member(linker, file.rules, atom, key[0].text)
    return not all(each is ANYTHING or type(each) is External for each in found)


_OPERATIONS: dict[str, Callable[..., Value]] = {
    "apply": _apply,
    "await": _await,
    "extend": _extend,
    "index": _index,
    "receiver": _receiver,
    "require": _require,
}
_TESTS: dict[str, Callable[..., bool | None]] = {
    "has": _has,
    "tagged": _is_tagged,
    "typeof": _is_of_type,
}
