"""Finds the function behind what a route is given, and the wrappers around it."""

from collections.abc import Callable

from warehouse.graph import expressions as e
from warehouse.graph.facts import FUNCTION_KINDS
from warehouse.graph.frameworks.code import MOST_STEPS, Code, guards_in, named
from warehouse.graph.frameworks.parts import Guards, Named
from warehouse.graph.linking.project import Symbol

# These adapt a function without standing in front of it.
_NOT_GUARDS = {
    "partial",
    "wraps",
    "staticmethod",
    "classmethod",
    "HandlerFunc",
    "bind",
    "WrapF",
    "WrapH",
}


def unwrap(
    code: Code, is_handler: Callable[[Code], object] = lambda code: False
) -> tuple[Code, list[Code]]:
    """`a(b(view))` as `view` and the calls of `a` and `b`. Other calls make their handler."""
    wrappers: list[Code] = []
    for _ in range(MOST_STEPS):
        call = code.followed()
        if call.method == "bind" and is_function(call.receiver):
            return call.receiver, wrappers
        inner = _wrapped(call, is_handler, MOST_STEPS)
        if not inner:
            break
        wrappers.append(call)
        code = inner
    return code, wrappers


def _wrapped(call: Code, is_handler: Callable[[Code], object], steps: int) -> Code | None:
    for argument in call.arguments if steps else ():
        held = argument.followed()
        if is_function(held) or is_handler(held) or _wrapped(held, is_handler, steps // 2):
            return argument
    return None


def handler_name(handler: Code, owner: str) -> Named:
    """The calls of an anonymous function count as those of its `owner`, which stands for it."""
    if type(handler.followed().expr) is not e.Signature:
        return handler.named()
    symbol = handler.file.symbol(owner)
    return named(symbol) if symbol else Named("", f"{handler.file.path}#")


def is_function(code: Code) -> bool:
    symbol = code.symbol()
    return type(code.expr) is e.Signature or bool(symbol and _is_function(symbol))


def _is_function(symbol: Symbol) -> bool:
    return symbol.definition.kind in FUNCTION_KINDS


def decorators_of(code: Code, symbol: Symbol | None) -> list[Code]:
    """Outermost first."""
    return [code.inside(symbol, each) for each in symbol.definition.decorators] if symbol else []


def wrapper_guards(wrappers: list[Code]) -> Guards:
    return tuple(guard for guard in guards_in(wrappers) if guard.name not in _NOT_GUARDS)
