"""Both versions run on the same inputs, and the questions that Z3 is asked about them."""

import time
from typing import Any

import z3

from warehouse.verify.ir.types import Array, Opaque, Record
from warehouse.verify.solver import terms
from warehouse.verify.solver.execution import Execution, Loops
from warehouse.verify.solver.layout import Layout, Version, may_be_null
from warehouse.verify.solver.memory import Memory
from warehouse.verify.solver.steps import Steps
from warehouse.verify.solver.terms import FALSE, NULL, Precision, Term, Theory
from warehouse.verify.solver.values import Typed, Values

Model = Any

_TACTICS = ("simplify", "propagate-values", "solve-eqs", "simplify", "smt")


class Comparison:
    """Everything here raises TimeoutError once `deadline` has passed."""

    def __init__(self, layout: Layout, precision: Precision, loops: Loops, deadline: float) -> None:
        self.deadline, self.layout = deadline, layout
        self.theory = Theory(precision)
        self.values = Values(self.theory, layout.index)
        is_whole = layout.old.entry is layout.old.program.entry and not layout.old.paired
        self.memory = Memory(self.values, layout, starts_untouched=is_whole)
        self.params = self._params(may_alias=not is_whole)
        self.old, self.new = self._run(layout.old, loops), self._run(layout.new, loops)
        self.gaps = [*self.old.gaps, *self.new.gaps]
        # After a gap we do not know whether the old version really gets to what is undefined.
        self._is_defined = terms.either(
            terms.negation(terms.any_of(stop.when for stop in self.old.undefined)),
            terms.any_of(stop.when for stop in self.old.gaps),
        )
        self.old_ends, self.new_ends = (
            terms.any_of(ending.state.path.whole for ending in each.endings)
            for each in (self.old, self.new)
        )

    def differs(self) -> Term:
        # The old version goes one way only, so a way that it shares need not be tried with others.
        ways = [
            *(x.when for x in self.old.undefined),
            *(x.state.path.whole for x in self.old.endings),
        ]
        shared = {way.get_id() for way in ways}
        undefined = {stop.when.get_id() for stop in self.old.undefined}
        cases = [stop.when for stop in self.new.undefined if stop.when.get_id() not in undefined]
        for old in self.old.endings:
            for new in self.new.endings:
                before, after = old.state.path.whole, new.state.path.whole
                if after.get_id() in shared and not after.eq(before):
                    continue
                is_other = terms.TRUE
                if old.way == new.way:
                    are_same = map(terms.same, old.values, new.values)
                    is_other = terms.either(
                        terms.negation(terms.all_of(are_same)),
                        self.memory.differs(old.state, new.state),
                    )
                cases.append(terms.both(before, after, is_other))
        return terms.both(self.old_ends, terms.any_of(cases))

    def example(
        self, *conditions: Term, until: float | None = None, among_all: bool = False
    ) -> Model | None:
        """None means that there is none, among the inputs that are not left out or `among_all`."""
        goal = terms.all_of(conditions if among_all else (*conditions, self._is_defined))
        if goal.eq(FALSE):
            return None
        seconds = min(self.deadline, until or self.deadline) - time.monotonic()
        if seconds <= 0:
            raise TimeoutError
        solver = z3.Then(*_TACTICS).solver()
        solver.set(timeout=min(int(seconds * 1000) + 1, 1 << 31))
        solver.add(terms.all_of([*self.theory.facts, goal]))
        answer = solver.check()
        if answer == z3.unknown:
            raise TimeoutError
        return solver.model() if answer == z3.sat else None

    def _params(self, *, may_alias: bool) -> list[Typed]:
        old, new = self.layout.old, self.layout.new
        params: list[Typed] = []
        for before, after in zip(old.entry.params, new.entry.params, strict=True):
            kind, is_set = before.type, not (may_be_null(before.type) or may_be_null(after.type))
            term = self.theory.fresh(self.values.sort(kind))
            self.memory.given(term, kind, self.memory.first_world, is_set=is_set)
            params.append(Typed(term, kind))
            if isinstance(kind, Opaque):
                self.theory.know(self.values.is_itself(term))
        if not (may_alias or old.program.inputs_may_alias or new.program.inputs_may_alias):
            objects = [x.term for x in params if isinstance(x.type, Array | Record)]
            for position, term in enumerate(objects):
                self.theory.know(*(z3.Or(term != x, term == NULL) for x in objects[:position]))
        return params

    def _run(self, version: Version, loops: Loops) -> Execution:
        steps = Steps(version, self.values, self.memory)
        execution = Execution(steps, self.layout, loops, self.deadline)
        execution.run([param.term for param in self.params])
        return execution


def holds(model: Model, condition: Term) -> bool:
    return bool(z3.is_true(model.eval(condition, model_completion=True)))
