"""Infers what relates the loops of two versions at the top of every round.

Houdini's method: guess many relations, and drop those that fail until the rest imply themselves.
Paired loops must leave in the same round, and a loop that runs alone must leave in its first. So
either both versions end or neither does.
"""

from itertools import product

import z3

from warehouse.verify.solver import terms
from warehouse.verify.solver.comparison import Comparison
from warehouse.verify.solver.guesses import Guess, guesses
from warehouse.verify.solver.pairings import Pair, Stage
from warehouse.verify.solver.terms import Term


class OutOfStepError(Exception):
    def __init__(self, pair: Pair) -> None:
        self.loops = [each.loop for each in (*pair.old, *pair.new)]


def invariants(comparison: Comparison, pairs: list[Pair], *, is_thorough: bool) -> list[Term]:
    """What holds of every loop's last round, on the inputs that are not left out."""
    return _Inference(comparison, is_thorough).settle_all(pairs, [])


class _Inference:
    def __init__(self, comparison: Comparison, is_thorough: bool) -> None:
        self._comparison, self._is_thorough = comparison, is_thorough
        self._guesses: dict[int, list[Guess]] = {}

    def settle_all(self, pairs: list[Pair], known: list[Term]) -> list[Term]:
        """In order, since nothing about a loop may be assumed on the way to it."""
        for pair in pairs:
            known = self._settle(pair, known)
        return known

    def _settle(self, pair: Pair, known: list[Term]) -> list[Term]:
        together = terms.both(_is_entered(pair.old), _is_entered(pair.new))
        repeats = [terms.any_of(each.repeats for each in stage) for stage in (pair.old, pair.new)]
        alone = [_starts_if_alone(pair.old, pair.new), _starts_if_alone(pair.new, pair.old)]
        kept = self._surviving(self._candidates(pair), [*known, together], "first")
        while True:
            related = terms.implies(together, terms.all_of(guess.top for guess in kept))
            within = self.settle_all(pair.inner, [*known, *_matched(pair, kept), related, *alone])
            assumed, kept = kept, self._surviving(kept, [*within, together, *repeats], "next")
            if len(kept) == len(assumed):
                break
        self._guesses[id(pair)] = kept
        # Loops that never end must make the same outside calls too.
        has_strayed = terms.any_of(
            terms.both(
                a.repeats, b.repeats, terms.negation(terms.same(a.top["world"], b.top["world"]))
            )
            for a, b in product(pair.old, pair.new)
        )
        is_apart = terms.either(terms.negation(terms.same(*repeats)), has_strayed)
        for case in (together, terms.negation(together)):
            if self._comparison.example(*within, case, is_apart) is not None:
                raise OutOfStepError(pair)
        return within

    def _candidates(self, pair: Pair) -> list[Guess]:
        if id(pair) in self._guesses:
            return self._guesses[id(pair)]
        found = []
        for old, new in product(pair.old, pair.new):
            is_only = len(pair.old) == len(pair.new) == 1
            are_these = terms.TRUE if is_only else terms.both(old.path.whole, new.path.whole)
            for guess in guesses(old, new, is_thorough=self._is_thorough):
                found.append(Guess(*(terms.implies(are_these, claim) for claim in guess)))
        return found

    def _surviving(self, candidates: list[Guess], known: list[Term], when: str) -> list[Guess]:
        example = self._comparison.example
        while True:
            claims = [getattr(guess, when) for guess in candidates]
            model = example(*known, terms.negation(terms.all_of(claims)))
            if model is None:
                return candidates
            fail = [z3.is_false(model.eval(claim, model_completion=True)) for claim in claims]
            if not any(fail):  # A model cannot always tell whether two arrays are equal.
                fail = [example(*known, terms.negation(claim)) is not None for claim in claims]
            candidates = [each for each, fails in zip(candidates, fail, strict=True) if not fails]


def _matched(pair: Pair, kept: list[Guess]) -> list[Term]:
    """Equalities that need no condition, so that Z3 can make the two bodies one term.

    The state of a loop that is not entered is free to follow its partner's, one slot for one.
    """
    if len(pair.old) != 1 or len(pair.new) != 1:
        return []
    olds, news = (
        {slot: top for slot, top in each.top.items() if not top.eq(each.first[slot])}
        for each in (*pair.old, *pair.new)
    )
    claims = {guess.top.get_id() for guess in kept}
    matched = []
    for old in olds.values():
        equalities = ((slot, old == new) for slot, new in news.items() if old.sort() == new.sort())
        if found := next((each for each in equalities if each[1].get_id() in claims), None):
            del news[found[0]]
            matched.append(found[1])
    return matched


def _is_entered(stage: Stage) -> Term:
    return terms.any_of(each.path.whole for each in stage)


def _starts_if_alone(stage: Stage, partner: Stage) -> Term:
    is_alone = terms.negation(_is_entered(partner))
    return terms.all_of(
        terms.implies(
            terms.both(each.path.whole, is_alone),
            terms.all_of(terms.same(each.top[slot], term) for slot, term in each.first.items()),
        )
        for each in stage
    )
