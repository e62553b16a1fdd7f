"""Turns a function's statements into closures over a frame, so that a run does no dispatching."""

from collections import Counter
from collections.abc import Callable
from typing import Any, Protocol

from warehouse.verify.interpreter.effects import action
from warehouse.verify.interpreter.heap import RaisedError
from warehouse.verify.interpreter.operations import fitting
from warehouse.verify.interpreter.outcomes import GiveUpError, Scalar
from warehouse.verify.interpreter.state import State
from warehouse.verify.interpreter.values import computing, passing_unknowns
from warehouse.verify.ir import code
from warehouse.verify.ir.code import Body, Const, Statement, Value
from warehouse.verify.ir.types import Bool, Float, Int, Text
from warehouse.verify.ir.walking import assigned_by, statements_in

Frame = list[Any]
# Gives None to go on, the label of a Block to leave, or the values to return.
Step = Callable[[Frame], str | tuple[Any, ...] | None]


class Host(Protocol):
    state: State
    has_unknowns: bool
    branches: set[int]
    compared: dict[int, tuple[Any, Any]]

    def number(self) -> int: ...
    def call(self, name: str, args: list[Any]) -> tuple[Any, ...]: ...


class Routine:
    def __init__(self, function: code.Function, host: Host) -> None:
        self._host = host
        self._slots: dict[Value, int] = {}
        self._frame: Frame = []
        self._constants = _constants_in(function)
        self._params = [self._slot(param) for param in function.params]
        self._body = self._sequence(function.body)
        self.size = 1 + sum(1 for _ in statements_in(function.body))

    def run(self, args: list[Any]) -> tuple[Any, ...]:
        frame = self._frame.copy()
        for slot, arg in zip(self._params, args, strict=True):
            frame[slot] = arg
        result = self._body(frame)
        return result if isinstance(result, tuple) else ()

    def _slot(self, value: Value) -> int:
        if value not in self._slots:
            self._slots[value] = len(self._frame)
            self._frame.append(_held(value) if isinstance(value, Const) else None)
        return self._slots[value]

    def _sequence(self, body: Body) -> Step:
        steps = [self._step(each) for each in body]
        if len(steps) == 1:
            return steps[0]

        def sequence(frame: Frame) -> Any:
            for step in steps:
                if (way_out := step(frame)) is not None:
                    return way_out
            return None

        return sequence

    def _step(self, statement: Statement) -> Step:
        match statement:
            case code.Let() | code.Pure():
                return self._assignment(statement)
            case code.If():
                return self._branch(statement)
            case code.Block(label, body):
                inner = self._sequence(body)
                return lambda frame: None if (way_out := inner(frame)) == label else way_out
            case code.Leave(label):
                return lambda _: label
            case code.Loop():
                return self._loop(statement)
            case code.Try():
                return self._try(statement)
            case code.Return(values):
                typed = [(self._slot(value), value.type) for value in values]
                return lambda frame: tuple([(frame[slot], kind) for slot, kind in typed])
            case _:
                return self._effect(statement)

    def _assignment(self, statement: code.Let | code.Pure) -> Step:
        host, target = self._host, self._slot(statement.target)
        slots = [self._slot(arg) for arg in statement.args]
        op = statement.op if isinstance(statement, code.Let) else None
        a, b, *_ = (*slots, 0, 0)

        def copy(frame: Frame) -> None:
            frame[target] = frame[a]

        if op == "copy":
            return copy
        compute = computing(statement, lambda: host.state)
        if host.has_unknowns:
            compute = passing_unknowns(statement, compute)
        compared, site = host.compared, host.number()

        def unary(frame: Frame) -> None:
            frame[target] = compute(frame[a])

        def binary(frame: Frame) -> None:
            frame[target] = compute(frame[a], frame[b])

        def comparison(frame: Frame) -> None:
            compared[site] = left, right = frame[a], frame[b]
            frame[target] = compute(left, right)

        def general(frame: Frame) -> None:
            frame[target] = compute(*[frame[slot] for slot in slots])

        if op in ("eq", "lt", "le"):
            return comparison
        return {1: unary, 2: binary}.get(len(slots), general)

    def _branch(self, statement: code.If) -> Step:
        host, slot = self._host, self._slot(statement.condition)
        then, otherwise = (
            self._sequence(body) if body else None for body in (statement.then, statement.otherwise)
        )
        cover, taken, passed = host.branches.add, host.number(), host.number()

        def branch(frame: Frame) -> Any:
            condition = frame[slot]
            if condition is True or (condition is not False and host.state.guess(condition)):
                cover(taken)
                return then and then(frame)
            cover(passed)
            return otherwise and otherwise(frame)

        return branch

    def _loop(self, statement: code.Loop) -> Step:
        host, body = self._host, self._sequence(statement.body)
        cost = 1 + sum(1 for _ in statements_in(statement.body))

        def loop(frame: Frame) -> Any:
            state = host.state
            while (way_out := body(frame)) is None:
                state.steps_left -= cost
                if state.steps_left < 0:
                    raise GiveUpError("it ran out of steps")
            return way_out

        return loop

    def _try(self, statement: code.Try) -> Step:
        host, body = self._host, self._sequence(statement.body)
        cleanup = self._sequence(statement.cleanup)
        handlers = [
            (x.kinds, self._slot(x.caught), self._sequence(x.body)) for x in statement.handlers
        ]

        def handled(frame: Frame) -> Any:
            try:
                return body(frame)
            except RaisedError as error:
                for kinds, caught, handler in handlers:
                    if host.state.takes(kinds, error):
                        frame[caught] = error
                        return handler(frame)
                raise

        def cleaned(frame: Frame) -> Any:
            try:
                way_out = handled(frame)
            except RaisedError:
                if (own := cleanup(frame)) is None:
                    raise
                return own
            return way_out if (own := cleanup(frame)) is None else own

        return cleaned

    def _effect(self, statement: Statement) -> Step:
        host = self._host
        operands, targets, act = action(statement, lambda: host.state, self._constants, host.call)
        reads, writes = [self._slot(x) for x in operands], [self._slot(x) for x in targets]

        def effect(frame: Frame) -> None:
            results = act(*[frame[slot] for slot in reads])
            for position, slot in enumerate(writes):
                frame[slot] = results[position]

        return effect


def _constants_in(function: code.Function) -> set[Value]:
    """The variables that only ever hold one constant."""
    statements = list(statements_in(function.body))
    sets = Counter[Value](function.params)
    for each in statements:
        sets.update(assigned_by(each))
    found: set[Value] = set()
    for each in statements:
        match each:
            case code.Let(target, "copy" | "convert" | "neg", (source,)) if sets[target] == 1:
                if isinstance(source, Const) or source in found:
                    found.add(target)
    return found


def _held(constant: Const) -> Any:
    value, kind = constant.value, constant.type
    if value is None or isinstance(kind, Text):
        return value
    return fitting(kind)(value) if isinstance(kind, Bool | Int | Float) else Scalar(kind, value)
