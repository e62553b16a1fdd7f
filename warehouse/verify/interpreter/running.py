"""Runs a program on one input."""

from collections.abc import Hashable, Iterator, Mapping
from itertools import count
from typing import Any

from warehouse.verify.interpreter.effects import UndefinedError
from warehouse.verify.interpreter.heap import Heap, RaisedError
from warehouse.verify.interpreter.outcomes import GiveUpError, Outcome
from warehouse.verify.interpreter.state import State
from warehouse.verify.interpreter.steps import Routine
from warehouse.verify.ir.code import Outside, Program, Pure, Statement
from warehouse.verify.ir.types import ANY, Float
from warehouse.verify.ir.walking import statements_in
from warehouse.verify.library import lookup
from warehouse.verify.trials.inputs import Inputs, Param

MOST_STEPS = 1_000_000
_MOST_DEPTH = 60
_STEPS_FOR_A_VALUE = 10


def statements_of(program: Program) -> Iterator[Statement]:
    for function in (program.entry, *program.functions.values()):
        yield from statements_in(function.body)


class Machine:
    """A program that is made ready once, to be run many times."""

    state: State

    def __init__(self, program: Program) -> None:
        self.program = program
        self.has_unknowns = any(map(_gives_unknowns, statements_of(program)))
        # Of the last run, by site: the ways that it went, and what each comparison last saw.
        self.branches: set[int] = set()
        self.compared: dict[int, tuple[Any, Any]] = {}
        self._numbers = count()
        self._entry = Routine(program.entry, self)
        self._routines: dict[str, Routine] = {}

    def run(
        self,
        inputs: Inputs,
        steps: int = MOST_STEPS,
        *,
        answers: Mapping[Hashable, bool] | None = None,
        nudge: int = 0,
    ) -> Outcome:
        self.branches.clear()
        self.compared.clear()
        heap = Heap(inputs, may_alias=self.program.inputs_may_alias)
        self.state = state = State(heap, steps, answers or {}, nudge)
        try:
            outcome = self._finish(heap)
        except UndefinedError as error:
            outcome = Outcome(ending="undefined", detail=str(error))
        except GiveUpError as error:
            outcome = Outcome(ending="gave up", detail=str(error))
        except RecursionError:
            outcome = Outcome(ending="gave up", detail="its calls are nested too deeply")
        except (ArithmeticError, ValueError, TypeError, AttributeError, LookupError) as error:
            # An operand is null, Unknown or out of range, where the operation has no meaning.
            is_unknown = self.has_unknowns and isinstance(error, TypeError | AttributeError)
            why = "it rests on unmodelled code" if is_unknown else "an operation has no result"
            outcome = Outcome(ending="gave up", detail=f"{why}: {error!r}")
        outcome.events, outcome.guesses = state.events, state.guesses
        outcome.is_rounded, outcome.ran_out = state.is_rounded, state.steps_left < 0
        outcome.steps = self._entry.size + steps - state.steps_left + heap.work * _STEPS_FOR_A_VALUE
        return outcome

    def number(self) -> int:
        return next(self._numbers)

    def call(self, name: str, args: list[Any]) -> tuple[Any, ...]:
        if name not in self._routines:
            self._routines[name] = Routine(self.program.functions[name], self)
        routine, state = self._routines[name], self.state
        state.steps_left -= routine.size
        if state.steps_left < 0:
            raise GiveUpError("it ran out of steps")
        if state.depth >= _MOST_DEPTH:
            raise RecursionError
        state.depth += 1
        try:
            return routine.run(args)
        finally:
            state.depth -= 1

    def _finish(self, heap: Heap) -> Outcome:
        args = [heap.load(Param(n), x.type) for n, x in enumerate(self.program.entry.params)]
        try:
            values = tuple([heap.seen(*typed) for typed in self._entry.run(args)])
        except RaisedError as error:
            kind = f"what `{error.by.name}` raised" if error.by else error.kinds[0]
            values = tuple(heap.seen(value, ANY) for value in error.values)
            return Outcome(ending="raises", detail=kind, values=values, writes=heap.writes())
        return Outcome(ending="returns", values=values, writes=heap.writes())


def _gives_unknowns(statement: Statement) -> bool:
    if isinstance(statement, Pure):
        function = lookup(statement.name)
        return not function or not (function.is_exact or isinstance(statement.target.type, Float))
    return isinstance(statement, Outside) and statement.is_unmodelled
