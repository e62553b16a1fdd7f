"""Writes one function's statements, with the control flow that all languages share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

from warehouse.verify.ir import code
from warehouse.verify.ir.code import Body, Const, Op, Statement, Value, Var
from warehouse.verify.ir.types import BOOL, Type

Writer = Callable[[], object]
TRUE, FALSE = Const(True, BOOL), Const(False, BOOL)

_TESTS = {"eq", "lt", "le", "is_null", "add_overflows", "sub_overflows", "mul_overflows"}


class UnsupportedError(Exception):
    """Its message names the construct, as in "a generator"."""


class _Exit(NamedTuple):
    name: str | None  # Its label in the source.
    end: str
    round_end: str | None  # None if it is no loop.
    needs_name: bool


class Builder:
    def __init__(self) -> None:
        self._body: list[Statement] = []
        self._exits: list[_Exit] = []
        self._numbers = count()

    def emit(self, statement: Statement) -> None:
        self._body.append(statement)

    def take_back(self, result: Value) -> code.Outside | None:
        """Removes the last statement, if it is the outside call that gave `result`."""
        match self._body[-1:]:
            case [code.Outside(targets, is_unmodelled=False) as call] if targets == (result,):
                self._body.pop()
                return call
        return None

    def written(self, write: Writer | None) -> Body:
        """What `write` emits, kept apart from the current body."""
        outer, self._body = self._body, []
        try:
            if write:
                write()
            return tuple(self._body)
        finally:
            self._body = outer

    def statement(self, line: int, write: Writer) -> None:
        """What cannot be lowered spoils only the inputs that reach it.

        A construct that acts from afar (`yield`, `goto`, hoisting) must refuse the whole function.
        """
        try:
            self._body += self.written(write)
        except UnsupportedError as error:
            self.emit(code.Unsupported(str(error), line))

    def variable(self, kind: Type, name: str = "") -> Var:
        return Var(f"{name}%{next(self._numbers)}", kind)

    def assign(self, target: Var, value: Value) -> None:
        if target.type != value.type:
            raise UnsupportedError("a value of more than one type")
        self.emit(code.Let(target, "copy", (value,)))

    def let(self, op: Op, *args: Value, to: Type | None = None) -> Var:
        """Read a variable through "copy", so that a later operand's assignment cannot alter it."""
        target = self.variable(to or (BOOL if op in _TESTS else args[0].type))
        self.emit(code.Let(target, op, args))
        return target

    def pure(self, name: str, *args: Value, to: Type | None = None) -> Var:
        target = self.variable(to or args[0].type)
        self.emit(code.Pure(target, name, args))
        return target

    def when(self, condition: Value, then: Writer, otherwise: Writer | None = None) -> None:
        self.emit(code.If(condition, self.written(then), self.written(otherwise)))

    def fail_if(self, condition: Value, failure: code.Raise | code.Undefined) -> None:
        self.emit(code.If(condition, (failure,)))

    def choose(
        self, condition: Value, then: Callable[[], Value], otherwise: Callable[[], Value]
    ) -> Var:
        """Evaluates only one of the two, which have one type."""
        results: list[Var] = []

        def give(value: Value) -> None:
            if not results:
                results.append(self.variable(value.type))
            self.assign(results[0], value)

        self.when(condition, lambda: give(then()), lambda: give(otherwise()))
        return results[0]

    def both(self, left: Value, right: Callable[[], Value]) -> Var:
        return self.choose(left, right, lambda: FALSE)

    def either(self, left: Value, right: Callable[[], Value]) -> Var:
        return self.choose(left, lambda: TRUE, right)

    def loop(
        self,
        line: int,
        test: Callable[[], Value] | None,
        body: Writer,
        step: Writer | None = None,
        *,
        name: str | None = None,
        tests_last: bool = False,
    ) -> None:
        end, round_end = self.label(), self.label()

        def leave_unless_test() -> None:
            if test:
                self.emit(code.If(test(), (), (code.Leave(end),)))

        def one_round() -> None:
            if not tests_last:
                leave_unless_test()
            with self._leaving(_Exit(name, end, round_end, needs_name=False)):
                self.emit(code.Block(round_end, self.written(body)))
            if step:
                step()
            if tests_last:
                leave_unless_test()

        self.emit(code.Block(end, (code.Loop(self.written(one_round), line),)))

    def breakable(self, body: Writer, *, name: str | None = None, needs_name: bool = False) -> None:
        """A switch, or with `needs_name` a labelled block, which a bare `break` passes by."""
        end = self.label()
        with self._leaving(_Exit(name, end, None, needs_name)):
            self.emit(code.Block(end, self.written(body)))

    def break_(self, name: str | None = None) -> None:
        ends = (x.end for x in self._exits if (x.name == name if name else not x.needs_name))
        self._leave_last([*ends], "break")

    def continue_(self, name: str | None = None) -> None:
        ends = (x.round_end for x in self._exits if x.round_end and name in (None, x.name))
        self._leave_last([*ends], "continue")

    def label(self) -> str:
        return f"L{next(self._numbers)}"

    def _leave_last(self, labels: list[str], keyword: str) -> None:
        if not labels:
            raise UnsupportedError(f"a stray `{keyword}`")
        self.emit(code.Leave(labels[-1]))

    @contextmanager
    def _leaving(self, way_out: _Exit) -> Iterator[None]:
        self._exits.append(way_out)
        try:
            yield
        finally:
            self._exits.pop()
