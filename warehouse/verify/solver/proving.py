"""Tries each way to a proof in turn, from the cheapest."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

import z3

from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.code import Function, Program
from warehouse.verify.solver import flow, lockstep, models, terms
from warehouse.verify.solver.comparison import Comparison, Model, holds
from warehouse.verify.solver.execution import Loops
from warehouse.verify.solver.layout import Layout, Version
from warehouse.verify.solver.pairings import pairings
from warehouse.verify.solver.terms import Precision, Term
from warehouse.verify.trials.searching import replay
from warehouse.verify.verdicts import Verdict, unknown

_BOUNDS = (2, 4, 8, 16, 32, 64, 128)
_MOST_PEELINGS = 10
_MOST_EXACT_FLOAT_OPERATIONS = 8  # Z3 cannot be stopped while it turns them into bits.
_MODELS_TRIED = 3
_SECONDS_FOR_AN_ASIDE = 0.5
_SECONDS_FOR_EXACT_FLOATS = 4
_TIMEOUT = "the solver ran out of time"
_UNCONFIRMED = "the solver found no proof, and no input that shows a difference"


def prove(old: Program, new: Program, deadline: float) -> Verdict:
    if not _take_the_same(old.entry, new.entry):
        return unknown("the parameters differ")
    try:
        return _Search(old, new, deadline).verdict()
    except UnsupportedError as error:
        return unknown(f"not modelled: {error}")
    except z3.Z3Exception as error:
        return unknown(f"the solver failed: {error}")


class _Search:
    def __init__(self, old: Program, new: Program, deadline: float) -> None:
        self._old, self._new, self._deadline = old, new, deadline
        self._layout = Layout(Version(old, old.entry, {}), Version(new, new.entry, {}))
        self._recursive = flow.recursive_functions(old), flow.recursive_functions(new)
        self._best = unknown(_TIMEOUT)
        self._is_inexact = False  # Whether linear arithmetic leaves anything out.
        self._precision = Precision.LINEAR  # The least that has not given a spurious model.

    def verdict(self) -> Verdict:
        for share, attempt in self._attempts():
            now = time.monotonic()
            with suppress(TimeoutError, RecursionError):
                if verdict := attempt(now + (self._deadline - now) * share):
                    return verdict
        return self._best

    def _attempts(self) -> Iterator[tuple[float, Callable[[float], Verdict | None]]]:
        """Each with its share of the time that is left."""
        if not (self._layout.has_loops or any(self._recursive)):
            yield 1, partial(self._unroll, _BOUNDS[:1])
            return
        yield 0.5, partial(self._induct, Precision.LINEAR, False)
        yield 0.4, partial(self._unroll, _BOUNDS[:1])
        yield 0.3, partial(self._induct, Precision.LINEAR, True)
        if self._is_inexact:
            yield 0.5, partial(self._induct, Precision.INTEGERS, True)
        yield 1, partial(self._unroll, _BOUNDS if self._best.bound is None else _BOUNDS[1:])

    def _induct(self, precision: Precision, is_thorough: bool, until: float) -> Verdict | None:
        proofs = []
        for layout in self._layouts():
            if not (proof := _in_lockstep(layout, precision, is_thorough, until)):
                return None
            proofs.append(proof)
        how = "recursion" if any(self._recursive) else "loops"
        return self._proved(f"by induction, with the {how} in lockstep", proofs)

    def _layouts(self) -> list[Layout]:
        """The entries, then each pair of recursive functions, taking their calls to be alike."""
        olds, news = self._recursive
        if not olds and not news:
            return [self._layout]
        names = list(zip(olds, olds if set(olds) == set(news) else news, strict=False))
        pairs = [(self._old.functions[a], self._new.functions[b]) for a, b in names]
        if len(olds) != len(news) or not all(_take_the_same(*pair) for pair in pairs):
            return [self._layout]
        before, after = {a: a for a, _ in names}, {b: a for a, b in names}
        return [
            Layout(Version(self._old, old, before), Version(self._new, new, after))
            for old, new in [(self._old.entry, self._new.entry), *pairs]
        ]

    def _unroll(self, bounds: Sequence[int], until: float) -> Verdict | None:
        for bound in bounds:
            loops = Loops(bound + 1)  # The last of them may only find that the loop is over.
            while True:
                if self._precision == Precision.FLOATS:
                    until = min(until, time.monotonic() + _SECONDS_FOR_EXACT_FLOATS)
                comparison = Comparison(self._layout, self._precision, loops, until)
                wanted = comparison.theory.wanted
                self._is_inexact |= Precision.INTEGERS in wanted
                if comparison.theory.float_operations > _MOST_EXACT_FLOAT_OPERATIONS:
                    wanted.discard(Precision.FLOATS)
                verdict = self._judge(comparison, bound)
                if verdict.verdict != "unknown" or not wanted:
                    break
                self._keep(verdict)
                self._precision = min(wanted)
            if verdict.verdict in ("proved", "differs"):
                return verdict
            self._keep(verdict)
            if verdict.verdict == "unknown" and verdict.reason != _too_long(bound):
                break
        return None

    def _keep(self, verdict: Verdict) -> None:
        if verdict.verdict == "bounded" or self._best.verdict != "bounded":
            self._best = verdict

    def _judge(self, comparison: Comparison, bound: int) -> Verdict:
        meets_gap = terms.any_of(gap.when for gap in comparison.gaps)
        differs = terms.both(comparison.differs(), terms.negation(meets_gap))
        model = comparison.example(differs)
        if model is not None and (shown := self._confirmed(comparison, differs, model)):
            return shown
        if (stuck := comparison.example(meets_gap)) is not None:
            comparison.theory.wanted.discard(Precision.FLOATS)
            whys = (gap.why for gap in comparison.gaps if holds(stuck, gap.when))
            return unknown(f"not modelled: {next(whys, comparison.gaps[0].why)}")
        if model is not None:
            return unknown(_UNCONFIRMED)
        cut = [*comparison.old.cut_short, *comparison.new.cut_short]
        if not cut:
            return self._proved("by the solver", [(comparison, [])])
        if comparison.example(terms.any_of(cut)) is None:
            return self._proved("by unrolling every loop and call in full", [(comparison, [])])
        if (
            comparison.example(comparison.old_ends, comparison.new_ends, _returns(comparison))
            is None
        ):
            comparison.theory.wanted.clear()
            return unknown(_too_long(bound))
        return Verdict(
            verdict="bounded",
            reason=f"the same while no loop or recursion goes past {bound} rounds",
            assumptions=_left_out(comparison),
            bound=bound,
        )

    def _confirmed(self, comparison: Comparison, differs: Term, model: Model) -> Verdict | None:
        wishes = [differs, models.is_small(comparison)]
        for tried in range(_MODELS_TRIED):
            if tried or not holds(model, wishes[1]):
                try:
                    model = comparison.example(*wishes, until=_soon())
                except TimeoutError:
                    return None
            if model is None:
                return None
            if found := replay(self._old, self._new, models.inputs_from(model, comparison)):
                return Verdict(verdict="differs", reason="found by the solver", difference=found)
            wishes += [models.is_unlike(model, comparison), comparison.memory.is_left_alone()]
        return None

    def _proved(self, how: str, proofs: list[tuple[Comparison, list[Term]]]) -> Verdict:
        for comparison, known in proofs:
            if comparison.old.undefined and not _may(comparison, *known, comparison.old_ends):
                return unknown(
                    f"the old version is never defined: {comparison.old.undefined[0].why}"
                )
        assumptions = dict.fromkeys(each for proof, _ in proofs for each in _left_out(proof))
        return Verdict(verdict="proved", reason=how, assumptions=tuple(assumptions))


def _in_lockstep(
    layout: Layout, precision: Precision, is_thorough: bool, until: float
) -> tuple[Comparison, list[Term]] | None:
    """Where two loops fall out of step, a thorough search tries again with one a round ahead."""
    pending = [Loops()]
    for _ in range(_MOST_PEELINGS if is_thorough else 1):
        if not pending:
            break
        loops = pending.pop()
        comparison = Comparison(layout, precision, loops, until)
        if comparison.old.cut_short or comparison.new.cut_short:
            break
        fails = terms.any_of([comparison.differs(), *(gap.when for gap in comparison.gaps)])
        for pairs in pairings(comparison.old.rounds, comparison.new.rounds):
            try:
                known = lockstep.invariants(comparison, pairs, is_thorough=is_thorough)
            except lockstep.OutOfStepError as error:
                if loops.peeled.isdisjoint(map(id, error.loops)):
                    pending += [Loops(peeled=loops.peeled | {id(loop)}) for loop in error.loops]
            else:
                if comparison.example(*known, fails) is None:
                    return comparison, known
    return None


def _returns(comparison: Comparison) -> Term:
    """A bound within which the code can only fail shows too little."""
    return terms.any_of(x.state.path.whole for x in comparison.old.endings if x.way[0] == "return")


def _left_out(comparison: Comparison) -> tuple[str, ...]:
    cases: dict[str, list[Term]] = {}
    for when, why in comparison.old.undefined:
        cases.setdefault(why, []).append(when)
    return tuple(
        f"inputs on which the old version is undefined are left out: {why}"
        for why, whens in cases.items()
        if _may(comparison, terms.any_of(whens))
    )


def _may(comparison: Comparison, *conditions: Term) -> bool:
    try:
        return comparison.example(*conditions, until=_soon(), among_all=True) is not None
    except TimeoutError:
        return True


def _soon() -> float:
    return time.monotonic() + _SECONDS_FOR_AN_ASIDE


def _take_the_same(old: Function, new: Function) -> bool:
    return [param.type for param in old.params] == [param.type for param in new.params]


def _too_long(bound: int) -> str:
    return f"a loop or recursion takes more than {bound} rounds, and does not keep in step"
