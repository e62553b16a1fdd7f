"""Pairs the loops of two versions, and infers what relates them at the top of every round.

Houdini's method: guess many relations, and drop those that fail until the rest imply themselves.
Paired loops must leave in the same round, and a loop that runs alone must leave in its first. So
either both versions end or neither does.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice, product

import z3

from warehouse.verify.solver import terms
from warehouse.verify.solver.comparison import Comparison
from warehouse.verify.solver.guesses import Guess, guesses
from warehouse.verify.solver.rounds import Round
from warehouse.verify.solver.terms import Term

_MOST_PAIRINGS = 6
_NO_LOOP = Round()

Pairing = tuple[tuple[Round, Round, "Pairing"], ...]


@dataclass(slots=True)
class _Pair:
    old: Round
    new: Round
    guesses: list[Guess]
    inner: list["_Pair"]


class OutOfStepError(Exception):
    def __init__(self, *rounds: Round) -> None:
        self.loops = [each.loop for each in rounds if each.loop]


def invariants(
    comparison: Comparison, *, is_thorough: bool
) -> Iterator[list[Term] | OutOfStepError]:
    """For each way of pairing the loops, what holds of their last rounds, or which fell apart."""

    def prepared(pairing: Pairing) -> list[_Pair]:
        return [
            _Pair(old, new, guesses(old, new, is_thorough=is_thorough), prepared(inner))
            for old, new, inner in pairing
        ]

    is_defined = terms.negation(comparison.is_left_out)
    for pairing in islice(_pairings(comparison.old.rounds, comparison.new.rounds), _MOST_PAIRINGS):
        try:
            yield _settle_all(comparison, prepared(pairing), [is_defined])
        except OutOfStepError as error:
            yield error


def _pairings(old: list[Round], new: list[Round]) -> Iterator[Pairing]:
    """Each keeps the order and the nesting of both versions, which the induction rests on."""
    size = max(len(old), len(new))
    for olds, news in ((a, b) for a in _padded(old, size) for b in _padded(new, size)):
        pairs = list(zip(olds, news, strict=True))
        inner = (islice(_pairings(a.inner, b.inner), _MOST_PAIRINGS) for a, b in pairs)
        for chosen in product(*inner):
            yield tuple((*pair, each) for pair, each in zip(pairs, chosen, strict=True))


def _padded(rounds: list[Round], size: int) -> Iterator[list[Round]]:
    for places in combinations(range(size), len(rounds)):
        placed = dict(zip(places, rounds, strict=True))
        yield [placed.get(place, _NO_LOOP) for place in range(size)]


def _settle_all(comparison: Comparison, pairs: list[_Pair], known: list[Term]) -> list[Term]:
    for pair in pairs:
        known = _settle(comparison, pair, known)
    return known


def _settle(comparison: Comparison, pair: _Pair, known: list[Term]) -> list[Term]:
    old, new = pair.old, pair.new
    together = terms.both(old.entered, new.entered)
    pair.guesses = _surviving(comparison, pair.guesses, [*known, together], "first")
    alone = [
        terms.implies(terms.both(one.entered, terms.negation(other.entered)), _is_first(one))
        for one, other in ((old, new), (new, old))
    ]
    while True:
        related = terms.implies(together, terms.all_of(guess.top for guess in pair.guesses))
        within = _settle_all(comparison, pair.inner, [*known, related, *alone])
        kept = _surviving(
            comparison, pair.guesses, [*within, together, old.repeats, new.repeats], "next"
        )
        if len(kept) == len(pair.guesses):
            break
        pair.guesses = kept
    # Loops that never end must make the same outside calls too.
    worlds = [each.top["world"] for each in (old, new) if each.top]
    has_strayed = terms.both(old.repeats, terms.negation(terms.same(worlds[0], worlds[-1])))
    is_apart = terms.either(terms.negation(terms.same(old.repeats, new.repeats)), has_strayed)
    for case in (together, terms.negation(together)):
        if comparison.example(*within, case, is_apart) is not None:
            raise OutOfStepError(old, new)
    return within


def _is_first(loop: Round) -> Term:
    return terms.all_of(terms.same(loop.top[slot], term) for slot, term in loop.first.items())


def _surviving(
    comparison: Comparison, candidates: list[Guess], known: list[Term], when: str
) -> list[Guess]:
    while True:
        claims = [getattr(guess, when) for guess in candidates]
        model = comparison.example(*known, terms.negation(terms.all_of(claims)))
        if model is None:
            return candidates
        fail = [z3.is_false(model.eval(claim, model_completion=True)) for claim in claims]
        if not any(fail):  # A model cannot always tell whether two arrays are equal.
            fail = [comparison.example(*known, terms.negation(x)) is not None for x in claims]
        candidates = [guess for guess, fails in zip(candidates, fail, strict=True) if not fails]
