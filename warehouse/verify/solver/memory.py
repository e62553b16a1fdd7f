"""The heap and the world outside.

A reference is an integer: 0 is null, and the nth object that the code makes in a region is -n.
"""

from collections.abc import Sequence

import z3

from warehouse.verify.ir.types import Array, Nullable, Opaque, Record, Type
from warehouse.verify.solver import terms
from warehouse.verify.solver.layout import SHARED, Layout, Part, count_in
from warehouse.verify.solver.states import State
from warehouse.verify.solver.terms import NULL, Sort, Term
from warehouse.verify.solver.values import Typed, Values

_WORLD = z3.DeclareSort("World")


class Memory:
    def __init__(self, values: Values, layout: Layout, *, starts_untouched: bool) -> None:
        self._values, self._theory, self._layout = values, values.theory, layout
        self._starts_untouched = starts_untouched  # If not, the code may have stored nulls.
        self._calls: list[tuple[State, Term]] = []
        self.first_world = self._theory.fresh(_WORLD)
        self._theory.know(self._made_before(self.first_world) == 0)

    def part(self, state: State, part: Part) -> Term:
        return state.heap[part] if part in state.heap else self.left_by(state.world, part)

    def left_by(self, world: Term, part: Part) -> Term:
        if part.holds == "count":
            return NULL
        if part.region != SHARED:  # Nothing in it is read before it is written.
            return self._theory.apply("unset", self._sort(part))
        return self._theory.apply(part, self._sort(part), world)

    def length(self, state: State, part: Part, array: Term) -> Term:
        if part.region == SHARED:
            given = terms.select(self.left_by(state.world, part), array)
            self._theory.lengths[given.get_id()] = given
            self._theory.know(given >= 0)
        return terms.select(self.part(state, part), array)

    def read(self, state: State, part: Part, *keys: Term) -> Term:
        """Of an owner, or of an array and an index."""
        if isinstance(part.type, Nullable) and part.region == SHARED:
            is_ours = part in self._layout.written
            world = self.first_world if is_ours else state.world
            is_set = part not in self._layout.nullable and (self._starts_untouched or not is_ours)
            self.given(_within(self.left_by(world, part), keys), part.type, world, is_set=is_set)
        return self._values.admit(_within(self.part(state, part), keys), part.type)

    def write(self, state: State, part: Part, owner: Term, value: Term) -> None:
        state.heap[part] = terms.store(self.part(state, part), owner, value)

    def allocate(self, state: State, count: Part) -> Term:
        made = state.heap[count] = z3.simplify(self.part(state, count) + 1)
        return z3.simplify(-made)

    def given(self, term: Term, kind: Type, world: Term, *, is_set: bool) -> Term:
        """States that a value comes from this world, and so is nothing that is made later."""
        if isinstance(kind, Array | Record | Opaque):
            self._theory.know(term >= -self._made_before(world))
        if isinstance(kind, Nullable) and is_set:
            self._theory.know(term != NULL)
        return self._values.admit(term, kind)

    def call(self, state: State, name: object, args: Sequence[Typed]) -> None:
        """A part that neither version writes is told by the world itself, so is not passed."""
        seen = [self.part(state, part) for part in self._layout.written]
        signature = (name, *(arg.type for arg in args))
        operands = (state.world, *seen, *(arg.term for arg in args))
        before, state.world = state.fork(), self._theory.apply(signature, _WORLD, *operands)
        self._calls.append((before, state.world))
        self._theory.know(self._made_before(state.world) == self.part(state, count_in(SHARED)))
        state.heap = {
            part: term
            for part, term in state.heap.items()
            if part.region != SHARED or part.holds == "count"
        }

    def is_left_alone(self) -> Term:
        """Whether no outside call writes, which is the only kind that the interpreter replays."""
        return terms.all_of(
            self.left_by(world, part) == self.part(before, part)
            for before, world in self._calls
            for part in self._layout.shared
        )

    def differs(self, old: State, new: State) -> Term:
        """Names the place that differs, so it may be asserted but never negated."""
        cases = [terms.negation(terms.same(old.world, new.world))]
        for part in self._layout.written:
            before, after = self.part(old, part), self.part(new, part)
            if part.holds == "count" or before.eq(after):
                continue
            owner = self._theory.fresh(z3.IntSort())
            if part.holds != "elements":
                cases.append(before[owner] != after[owner])
                continue
            index = self._theory.fresh(self._values.sort(self._values.index))
            length = self.length(old, part._replace(holds="length"), owner)
            is_changed = before[owner][index] != after[owner][index]
            cases.append(terms.both(index >= 0, index < length, is_changed))
        return terms.any_of(cases)

    def _made_before(self, world: Term) -> Term:
        return self._theory.apply("objects made", z3.IntSort(), world)

    def _sort(self, part: Part) -> Sort:
        index = self._values.sort(self._values.index)
        content = index if part.holds == "length" else self._values.sort(part.type)
        if part.holds == "elements":
            content = z3.ArraySort(index, content)
        return z3.ArraySort(z3.IntSort(), content)


def _within(term: Term, keys: Sequence[Term]) -> Term:
    for key in keys:
        term = terms.select(term, key)
    return term
