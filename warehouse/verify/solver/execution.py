"""Runs one version on every input at once, merging the paths wherever they meet."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import z3

from warehouse.verify.ir import code
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.code import Body, Function, Statement, Var
from warehouse.verify.ir.types import ANY, Nullable, Type
from warehouse.verify.ir.walking import read_by
from warehouse.verify.solver import terms
from warehouse.verify.solver.layout import Layout, may_be_null
from warehouse.verify.solver.rounds import Round, begin_round
from warehouse.verify.solver.states import Path, State, merge
from warehouse.verify.solver.steps import Steps, Stop
from warehouse.verify.solver.terms import FALSE, NULL, TRUE, Term
from warehouse.verify.solver.values import Typed

Way = tuple[str, str | tuple[Type, ...]]  # Leaving a label, returning these types, or raising.

_RAISING: Way = ("raise", "")
_FIXED_ROUNDS_FOR_EACH = 32


class Exit(NamedTuple):
    way: Way
    state: State
    values: tuple[Term, ...] = ()


class Event(NamedTuple):
    """An outside call."""

    when: Term
    name: str
    raises: Term
    results: tuple[Typed, ...]


@dataclass(frozen=True, slots=True)
class Loops:
    """With no `rounds` to unroll, a loop is run as one Round, after its first if it is `peeled`."""

    rounds: int = 0
    peeled: frozenset[int] = frozenset()  # By id, since two loops may be written alike.


class Execution:
    def __init__(self, steps: Steps, layout: Layout, loops: Loops, deadline: float) -> None:
        self._steps, self._layout, self._loops, self._deadline = steps, layout, loops, deadline
        self._version, self._values, self._memory = steps.version, steps.values, steps.memory
        self._stack: list[Function] = []
        self._exits: list[Exit] = []
        self.gaps = steps.gaps
        self.undefined: list[Stop] = []
        self.cut_short: list[Term] = []
        self.events: list[Event] = []
        self.rounds: list[Round] = []
        self.endings: list[Exit] = []

    def run(self, args: Sequence[Term]) -> None:
        self._enter(self._version.entry, args, State(Path(), {}, {}, self._memory.first_world))
        self.endings = self._merged(self._exits, ())

    def _enter(self, function: Function, args: Sequence[Term], state: State) -> None:
        state.variables = dict(zip(function.params, args, strict=True))
        self._stack.append(function)
        if end := self._body(function.body, state):
            self._exits.append(Exit(("return", ()), end))
        self._stack.pop()

    def _body(self, body: Body, state: State | None) -> State | None:
        """Gives the state that reaches its end. The other ways out are added to the exits."""
        for step in body:
            if state is None:
                break
            self._check_time()
            state = self._statement(step, state)
        return state

    def _statement(self, step: Statement, state: State) -> State | None:
        match step:
            case code.If():
                taken, other = self._split(state, self._steps.read(state, step.condition).term)
                ends = [self._body(step.then, taken), self._body(step.otherwise, other)]
                return self._joined(ends, self._version.liveness.at(step))
            case code.Block():
                mark = len(self._exits)
                end = self._body(step.body, state)
                left = self._take(mark, lambda way: way == ("leave", step.label))
                return self._joined(
                    [*(x.state for x in left), end], self._version.liveness.at(step)
                )
            case code.Loop():
                self._loop(step, state)
            case code.Call() if not self._version.is_outside(step):
                return self._call(step, state)
            case code.Call() | code.Outside():
                return self._outside(step, state)
            case code.Try():
                return self._try(step, state)
            case code.Leave() | code.Return() | code.Raise() | code.Rethrow():
                self._exits.append(self._exit(step, state))
            case code.Undefined():
                self.undefined.append(Stop(state.path.whole, step.why))
            case code.Unsupported():
                where = "" if " on line " in step.construct else f" on line {step.line}"
                self._steps.require(state, FALSE, step.construct + where)
            case _:
                self._steps.run(self._stack[-1], step, state)
                return state
        return None

    def _exit(
        self, step: code.Leave | code.Return | code.Raise | code.Rethrow, state: State
    ) -> Exit:
        args = [self._steps.read(state, value) for value in read_by(step)]
        match step:
            case code.Leave():
                return Exit(("leave", step.label), state)
            case code.Return():
                way = ("return", tuple(arg.type for arg in args))
                return Exit(way, state, tuple(arg.term for arg in args))
            case code.Rethrow():
                return Exit(_RAISING, state, (args[0].term,))
        error = self._values.unknown(("raise", step.kinds), ANY, args, is_set=True)
        for kind in self._layout.caught_kinds:
            self._values.theory.know(self._is_a(error, kind) == (kind in step.kinds))
        return Exit(_RAISING, state, (error,))

    def _loop(self, loop: code.Loop, entering: State) -> None:
        state = self._unrolled(loop, entering, self._loops.rounds or id(loop) in self._loops.peeled)
        if state and self._loops.rounds:
            self.cut_short.append(state.path.whole)
        elif state:
            made, outer = (
                begin_round(self._steps, self._layout, self._stack[-1], loop, state),
                self.rounds,
            )
            self.rounds = made.inner
            if end := self._body(loop.body, state):
                made.repeats = end.path.whole
                made.next = {slot: self._steps.held(end, slot) for slot in made.top}
            self.rounds = outer
            outer.append(made)

    def _unrolled(self, loop: code.Loop, state: State | None, rounds: int) -> State | None:
        """A round that no input can end counts for little."""
        credit = rounds * _FIXED_ROUNDS_FOR_EACH
        while state and credit > 0:
            self._check_time()
            mark = len(self._exits)
            state = self._body(loop.body, state)
            may_end = any(each.way != _RAISING for each in self._exits[mark:])
            credit -= _FIXED_ROUNDS_FOR_EACH if may_end else 1
        return state

    def _call(self, call: code.Call, state: State) -> State | None:
        callee = self._version.program.functions[call.function]
        if [arg.type for arg in call.args] != [param.type for param in callee.params]:
            raise UnsupportedError(f"a call of `{callee.name}` with other types than it takes")
        if sum(each is callee for each in self._stack) > self._loops.rounds:
            self.cut_short.append(state.path.whole)
            return None
        mark, variables = len(self._exits), state.variables
        self._enter(callee, [self._steps.read(state, arg).term for arg in call.args], state)
        ends = []
        for way, end, values in self._merged(self._take(mark, lambda _: True), ()):
            end.variables = dict(variables)
            if way == _RAISING:
                self._exits.append(Exit(way, end, values))
            elif call.targets and way[1] != tuple(target.type for target in call.targets):
                self._steps.require(end, FALSE, f"a result of `{callee.name}` of another type")
            else:
                end.variables.update(zip(call.targets, values, strict=False))
                ends.append(end)
        return self._joined(ends, None)

    def _outside(self, call: code.Outside | code.Call, state: State) -> State | None:
        args = [self._steps.read(state, arg) for arg in call.args]
        is_real = isinstance(call, code.Outside)
        name = call.name if isinstance(call, code.Outside) else self._paired(call, args, state)
        variant = call.variant if isinstance(call, code.Outside) else ""
        self._memory.call(state, ("call", is_real, name, variant), args)
        theory, world = self._values.theory, state.world
        results = []
        for position, target in enumerate(call.targets):
            is_set = is_real and not may_be_null(target.type)
            which = ("result", position, len(call.targets), target.type, is_set)
            term = theory.apply(which, self._values.sort(target.type), world)
            results.append(
                Typed(self._memory.given(term, target.type, world, is_set=is_set), target.type)
            )
        raises = theory.apply("raises", z3.BoolSort(), world)
        self.events.append(Event(state.path.whole, name, raises, tuple(results)))
        error = self._memory.given(
            theory.apply("error", z3.IntSort(), world), ANY, world, is_set=True
        )
        self._exits.append(Exit(_RAISING, state.fork(raises), (error,)))
        state.path = state.path.then(terms.negation(raises))
        state.variables.update(zip(call.targets, (each.term for each in results), strict=True))
        return state

    def _paired(self, call: code.Call, args: list[Typed], state: State) -> str:
        """The pair is proved alike only for the inputs that its parameters' types allow."""
        for param, arg in zip(
            self._version.program.functions[call.function].params, args, strict=True
        ):
            if isinstance(param.type, Nullable) and not param.type.may_be_null:
                self._steps.require(state, arg.term != NULL, "an argument that may be null")
        return self._version.paired[call.function]

    def _try(self, step: code.Try, state: State) -> State | None:
        mark = len(self._exits)
        ends = [self._body(step.body, state)]
        for _, raised, (error,) in self._merged(self._take(mark, lambda x: x == _RAISING), None):
            rest: State | None = raised
            for handler in step.handlers:
                is_taken = terms.any_of(self._is_a(error, kind) for kind in handler.kinds)
                taken, rest = self._split(rest, is_taken if handler.kinds else TRUE)
                if taken:
                    taken.variables[handler.caught] = error
                    ends.append(self._body(handler.body, taken))
            if rest:
                self._exits.append(Exit(_RAISING, rest, (error,)))
        if step.cleanup:
            for way, leaving, values in self._merged(self._take(mark, lambda _: True), None):
                if cleaned := self._body(step.cleanup, leaving):
                    self._exits.append(Exit(way, cleaned, values))
        return self._body(step.cleanup, self._joined(ends, None))

    def _is_a(self, error: Term, kind: str) -> Term:
        return self._values.theory.apply(("is a", kind), z3.BoolSort(), error)

    def _split(self, state: State | None, condition: Term) -> tuple[State | None, State | None]:
        if state is None:
            return None, None
        condition = state.path.decide(condition)
        if condition.eq(TRUE) or condition.eq(FALSE):
            return (state, None) if condition.eq(TRUE) else (None, state)
        return state.fork(condition), state.fork(terms.negation(condition))

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise TimeoutError

    def _take(self, mark: int, is_wanted: Callable[[Way], bool]) -> list[Exit]:
        recent = self._exits[mark:]
        self._exits[mark:] = [each for each in recent if not is_wanted(each.way)]
        return [each for each in recent if is_wanted(each.way)]

    def _joined(self, states: Iterable[State | None], live: Collection[Var] | None) -> State | None:
        merged = self._merged([Exit(_RAISING, state) for state in states if state], live)
        return merged[0].state if merged else None

    def _merged(self, exits: list[Exit], live: Collection[Var] | None) -> list[Exit]:
        """One for each way out. The latest are merged first, since their paths forked last."""
        merged: dict[Way, Exit] = {}
        for way, state, values in reversed(exits):
            self._check_time()
            if later := merged.get(way):
                state, is_first = merge(state, later.state, live, self._steps.held)
                pairs = zip(values, later.values, strict=True)
                values = tuple(terms.choice(is_first, *pair) for pair in pairs)
            merged[way] = Exit(way, state, values)
        return list(merged.values())
