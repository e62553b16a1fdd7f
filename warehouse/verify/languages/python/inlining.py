"""Finds the function that a call surely runs, and lowers its body in the caller's place."""

import ast
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from warehouse.verify.ir import code
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.walking import statements_in
from warehouse.verify.languages.python.frames import Frame, Result
from warehouse.verify.languages.python.items import UNBOUND, Item, is_unknown
from warehouse.verify.languages.python.places import literal
from warehouse.verify.languages.python.scopes import (
    Def,
    Module,
    bindings_in,
    defaults_of,
    dotted,
    is_generator,
    module_of,
    parameters_of,
)
from warehouse.verify.sources import Site

_DEEPEST, _MOST_INLINED = 4, 24


class Callee(NamedTuple):
    module: Module
    function: ast.FunctionDef
    owner: ast.ClassDef | None = None
    is_static: bool = False


def callee_of(frame: Frame, node: ast.Call) -> Callee | None:
    parts = dotted(node.func)
    if not parts:
        return None
    if parts[0] in frame.places:
        return _own_method(frame, *parts) if len(parts) == 2 else None
    module = frame.module
    if module.imported_as(parts[0]):
        sources = frame.version.sources
        target = sources.callees.get(Site(module.path, node.func.end_lineno or 0, parts[-1]))
        if not target or target.path not in sources.texts or not target.path.endswith(".py"):
            return None
        try:
            module = module_of(target.path, sources.texts[target.path])
        except UnsupportedError:
            return None
        function = module.definition(target.name)
        function = function if function and function.lineno == target.line else None
    else:
        function = module.definition(parts[0]) if len(parts) == 1 else None
    if not isinstance(function, ast.FunctionDef) or function.decorator_list:
        return None
    return Callee(module, function)


def inlined(
    frame: Frame,
    node: ast.Call,
    callee: Callee,
    positional: Sequence[Item],
    named: Mapping[str, Item],
    is_only_tested: bool,
) -> Item | None:
    version, function = frame.version, callee.function
    callers = (*frame.callers, frame.function)
    if function in callers or len(callers) > _DEEPEST or len(version.inlined) >= _MOST_INLINED:
        return None
    if (
        _is_better_outside(frame, callee, [*positional, *named.values()])
        or (bound := _bound(function, positional, named)) is None
    ):
        return None
    inner = type(frame)(version, callee.module, function, callee.owner, frame.site(node))
    result = Result(frame.b.label(), frame.v.place(), is_only_tested)
    inner.callers, inner.result = callers, result
    version.inlined.append(function)

    def write() -> None:
        for name, place in inner.places.items():
            inner.put(place, bound.get(name, UNBOUND))
        inner.run([*function.body, ast.copy_location(ast.Return(None), function)])

    assumed = dict(frame.v.assumptions)
    body = frame.b.written(write)
    if any(isinstance(each, code.Unsupported) for each in statements_in(body)):
        frame.v.assumptions = assumed
        return None
    if callee.owner and version.sources.overridden is None:
        frame.v.assume(f"no subclass overrides `{function.name}`")
    version.covers.add(function.name)
    frame.b.emit(code.Block(result.label, body))
    return frame.v.load(result.place, frozenset(result.forms))


def _own_method(frame: Frame, receiver: str, name: str) -> Callee | None:
    module, owner, parameters = frame.module, frame.owner, parameters_of(frame.function)
    decorators = {ast.unparse(each) for each in frame.function.decorator_list}
    if (
        not owner
        or decorators & {"staticmethod", "classmethod"}
        or frame.function.name == "__new__"
    ):
        return None
    if not parameters or frame.bindings.get(receiver) != [parameters[0]]:
        return None
    if frame.places[receiver] != frame.own_places[receiver]:
        return None
    found = module.members.get(name, [])
    is_replaceable = name in module.assigned_attributes or "__getattribute__" in module.members
    if len(found) != 1 or is_replaceable or name in (frame.version.sources.overridden or ()):
        return None
    method = found[0]
    if not isinstance(method, ast.FunctionDef) or method not in owner.body:
        return None
    is_static = [ast.unparse(each) for each in method.decorator_list] == ["staticmethod"]
    is_static = is_static and "staticmethod" not in module.bindings | bindings_in(owner.body)
    return (
        Callee(module, method, owner, is_static) if is_static or not method.decorator_list else None
    )


def _is_better_outside(frame: Frame, callee: Callee, args: Sequence[Item]) -> bool:
    function, version = callee.function, frame.version
    keywords = (each.arg for each in ast.walk(function) if isinstance(each, ast.keyword))
    if is_generator(function) or "stacklevel" in keywords:
        return True
    if version.reading.is_guessed or function.name not in version.called_by_both:
        return False
    if not any(map(is_unknown, args)):
        return False
    other = version.other_module
    namesakes = other.members if callee.owner else other.bindings
    twins = [ast.dump(each) for each in namesakes.get(function.name, [])]
    return twins == [ast.dump(function)]


def _bound(
    function: Def, positional: Sequence[Item], named: Mapping[str, Item]
) -> dict[str, Item] | None:
    args = function.args
    names = [each.arg for each in args.posonlyargs + args.args]
    if args.vararg or args.kwarg or len(positional) > len(names):
        return None
    bound = dict(zip(names, positional, strict=False))
    by_keyword = {each.arg for each in args.args + args.kwonlyargs} - set(bound)
    if not by_keyword.issuperset(named) or any(each.startswith("__") for each in named):
        return None
    bound.update(named)
    defaults = defaults_of(function)
    for each in parameters_of(function):
        if each.arg not in bound:
            if not (default := literal(defaults.get(each.arg))):
                return None
            bound[each.arg] = default
    return bound
