"""What the statements do that touch objects, make calls or end a run."""

from collections.abc import Callable, Container
from typing import Any, NamedTuple

from warehouse.verify.interpreter.heap import RaisedError, boxed
from warehouse.verify.interpreter.outcomes import GiveUpError
from warehouse.verify.interpreter.values import Current
from warehouse.verify.ir import code
from warehouse.verify.ir.code import Const, Statement, Value


class UndefinedError(Exception):
    pass


class Action(NamedTuple):
    operands: tuple[Value, ...]
    targets: tuple[Value, ...]
    act: Callable[..., Any]  # From the operands' values to the targets'.


def action(
    statement: Statement,
    state: Current,
    constants: Container[Value],
    call: Callable[[str, list[Any]], tuple[Any, ...]],
) -> Action:
    match statement:
        case code.Call(targets, name, args):
            return Action(args, targets, lambda *x: [value for value, _ in call(name, [*x])])
        case code.Outside(is_for_proofs=True):
            return Action((), (), tuple)
        case code.Outside(targets, _, args, is_unmodelled=False):
            return Action(args, targets, lambda *x: state().call(statement, [*x]))
        case code.Outside(targets, _, args):
            varying = [
                n for n, x in enumerate(args) if not (isinstance(x, Const) or x in constants)
            ]
            return Action(
                args,
                targets,
                lambda *x: state().call_unmodelled(statement, [*x], [x[n] for n in varying]),
            )
        case code.Raise(kinds, args):
            types = [arg.type for arg in args]
            return Action(args, (), lambda *x: _throw(RaisedError(kinds, map(boxed, x, types))))
        case code.Rethrow(caught):
            return Action((caught,), (), _throw)
        case code.Undefined(why):
            return Action((), (), lambda: _throw(UndefinedError(why)))
        case code.Unsupported(construct):
            return Action((), (), lambda: _throw(GiveUpError(f"not modelled: {construct}")))
        case _:
            return _on_heap(statement, state)


def _on_heap(statement: Statement, state: Current) -> Action:
    match statement:
        case code.Store(array, index, value):
            operands = (array, index, value)
            return Action(operands, (), lambda x, at, y: state().heap.store(x, at, y, value.type))
        case code.Resize(array, length):
            return Action((array, length), (), lambda x, n: state().heap.resize(x, n))
        case code.GetField(target, owner, name):

            def get(*owners: Any) -> tuple[Any]:
                heap = state().heap
                return (heap.field(owners[0] if owners else heap.globals, name, target.type),)

            return Action((owner,) if owner else (), (target,), get)
        case code.SetField(owner, name, value):

            def put(new: Any, *owners: Any) -> None:
                holder = owners[0] if owners else state().heap.globals
                holder.parts[name], holder.written[name] = new, value.type

            return Action((value, owner) if owner else (value,), (), put)
    raise AssertionError(statement)


def _throw(error: Exception) -> None:
    raise error
