"""Turns each `Let` and `Pure` into a function of its operands."""

from collections.abc import Callable
from typing import Any

from warehouse.verify.interpreter.heap import Object, boxed
from warehouse.verify.interpreter.operations import Operation, fitting, operation
from warehouse.verify.interpreter.outcomes import GiveUpError, Scalar, Unknown
from warehouse.verify.interpreter.state import State
from warehouse.verify.ir.code import Let, Pure
from warehouse.verify.ir.types import Array, Float, Opaque, Record, Text
from warehouse.verify.library import lookup

Current = Callable[[], State]

_LONGEST_TERM = 4000


def computing(statement: Let | Pure, state: Current) -> Operation:
    if isinstance(statement, Pure):
        return _of_library(statement, state)
    op, target = statement.op, statement.target.type
    kind = statement.args[0].type if statement.args else target
    match op, kind:
        case "convert", _ if isinstance(target, Opaque):
            return lambda value: boxed(value, kind)
        case "convert", _ if kind == target or type(kind) is type(target) is Record:
            return lambda value: value
        case "convert", Opaque():
            return lambda value: _unboxed(value, target)
        case "is_null", _:
            return lambda value: value is None
        case "eq", Array() | Record() | Opaque():
            return _is_same
        case "length", Array():
            return lambda array: array.length
        case "at", Array():
            return lambda array, index: state().heap.element(array, index)
        case "new_array", _:
            return lambda length, fill: state().heap.new_array(target, length, fill)
        case "new_record", _:
            return lambda: Object(target)
    found = operation(op, kind, target)
    if found and op == "at" and isinstance(kind, Text):
        fit = fitting(target)
        return lambda text, index: fit(found(text, index))
    return found or _refusing(f"`{op}` of such values is not modelled")


def passing_unknowns(statement: Let | Pure, compute: Operation) -> Operation:
    name = statement.op if isinstance(statement, Let) else statement.name
    if name == "new_array":
        return compute

    def passing(*args: Any) -> Any:
        if not any(type(arg) is Unknown for arg in args):
            return compute(*args)
        if name == "convert" and isinstance(statement.target.type, Opaque):
            return args[0]
        return _unknown(statement, args)

    return passing


def _unknown(statement: Let | Pure, args: tuple[Any, ...]) -> Unknown:
    name = statement.op if isinstance(statement, Let) else statement.name
    if any(isinstance(x, Object) and not (x.ref and name == "eq") for x in args):
        raise GiveUpError("an object is used by way of unmodelled code")
    terms = repr([x.ref if isinstance(x, Object) else x for x in args])
    if len(terms) > _LONGEST_TERM:
        raise GiveUpError("too much rests on unmodelled code")
    return Unknown((name, statement.target.type, *(arg.type for arg in statement.args), terms))


def _of_library(pure: Pure, state: Current) -> Operation:
    function, kind = lookup(pure.name), pure.target.type
    if not function or not (function.is_exact or isinstance(kind, Float)):
        return lambda *args: _unknown(pure, args)
    fit = fitting(kind)

    def exact(*args: Any) -> Any:
        try:
            return fit(function.compute(*args))
        except (ArithmeticError, ValueError) as error:
            raise GiveUpError(f"`{pure.name}` is not modelled for such values") from error

    if function.is_exact or not isinstance(kind, Float):
        return exact
    return lambda *args: fit(state().rounded(exact(*args), (pure.name, args), kind.bits))


def _is_same(left: Any, right: Any) -> bool:
    if isinstance(left, Scalar) and isinstance(right, Scalar) and repr(left) == repr(right):
        raise GiveUpError("whether equal values are one object is not modelled")
    return left is right


def _unboxed(value: Any, kind: object) -> Any:
    if not isinstance(value, Scalar | Object) or value.type != kind:
        raise ArithmeticError
    return value.value if isinstance(value, Scalar) else value


def _refusing(why: str) -> Operation:
    def refuse(*_: Any) -> None:
        raise GiveUpError(why)

    return refuse
