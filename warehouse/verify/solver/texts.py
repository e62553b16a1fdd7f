"""A text is a number that stands for its content, with 0 for null.

Z3's own strings are slow to mix with bit-vectors, so each law is stated where it is needed.
"""

from functools import reduce

import z3

from warehouse.verify.ir.types import Int, Text
from warehouse.verify.solver import integers
from warehouse.verify.solver.terms import (
    NULL,
    Term,
    Theory,
    all_of,
    both,
    choice,
    folded,
    implies,
    is_number,
    negation,
    same,
    truth,
)

_LONGEST_SPELT_OUT = 64
_MOST_BRANCHES = 4


class Texts:
    def __init__(self, theory: Theory, kind: Text, index: Int) -> None:
        self._theory, self._kind, self._index = theory, kind, index
        self.unit = Int(kind.unit_bits, signed=False) if index.bits else index
        self._constants: dict[str, Term] = {}
        self._contents: list[str] = []
        self._joined: dict[int, tuple[Term, Term, Term]] = {}  # A term's id: it, and its halves.
        self._empty = self.constant("")

    def constant(self, content: str) -> Term:
        if content not in self._constants:
            self._contents.append(content)
            text = self._constants[content] = z3.IntVal(len(self._contents))
            self._theory.know(self.length_of(text) == len(content))
        return self._constants[content]

    def value_of(self, text: Term) -> str | None:
        is_constant = is_number(text) and 0 < text.as_long() <= len(self._contents)
        return self._contents[text.as_long() - 1] if is_constant else None

    def length(self, text: Term) -> Term:
        if (content := self.value_of(text)) is not None:
            return self._number(len(content))
        length = self.length_of(text)
        self._theory.lengths[length.get_id()] = length
        self._theory.know(
            length >= 0, implies(text != NULL, (length == 0) == (text == self._empty))
        )
        return length

    def at(self, text: Term, index: Term) -> Term:
        content = self.value_of(text)
        if content and is_number(index) and 0 <= index.as_long() < len(content):
            return integers.number(ord(content[index.as_long()]), self.unit)
        self._spell_out(text)
        unit = self.unit_at(text, index)
        if self.unit.bits is None:
            self._theory.know(unit >= 0, unit < 1 << self._kind.unit_bits)
        if text.get_id() in self._joined:
            _, left, right = self._joined[text.get_id()]
            middle = self.length(left)
            inner = z3.If(index < middle, self.at(left, index), self.at(right, index - middle))
            self._theory.know(implies(both(index >= 0, index < self.length(text)), unit == inner))
        return unit

    def unit_at(self, text: Term, index: Term) -> Term:
        return self._theory.apply(("at", self._kind), integers.sort_of(self.unit), text, index)

    def equal(self, left: Term, right: Term) -> Term:
        for text, other in ((left, right), (right, left)):
            content = self.value_of(other)
            if content is not None and not is_number(text) and len(content) <= _LONGEST_SPELT_OUT:
                is_spelt = both(self.length(text) == len(content), self._spells(text, content))
                self._theory.know(both(text != NULL, is_spelt) == (text == other))
        return same(left, right)

    def less(self, left: Term, right: Term) -> Term:
        first, second = self.value_of(left), self.value_of(right)
        if first is not None and second is not None:
            return truth(first < second)
        # Any countable total order is an order of rationals.
        low, high = (
            self._theory.apply(("order", self._kind), z3.RealSort(), x) for x in (left, right)
        )
        self._theory.know(implies(low == high, left == right))
        return low < high

    def concat(self, left: Term, right: Term, branches: int = _MOST_BRANCHES) -> Term:
        """Leans to the left and joins constants, so that grouping makes no difference."""
        first, second = self.value_of(left), self.value_of(right)
        if first is not None and second is not None:
            return self.constant(first + second)
        if "" in (first, second):
            return right if first == "" else left
        if right.get_id() in self._joined:
            return reduce(self.concat, self._joined[right.get_id()][1:], left)
        if second and left.get_id() in self._joined:
            _, start, end = self._joined[left.get_id()]
            if ending := self.value_of(end):
                return self.concat(start, self.constant(ending + second))
        if branches and z3.is_app_of(right, z3.Z3_OP_ITE):
            condition, *cases = right.children()
            return choice(condition, *(self.concat(left, x, branches - 1) for x in cases))
        return self._join(left, right)

    def slice(self, text: Term, start: Term, end: Term) -> Term:
        content = self.value_of(text)
        if content is not None and is_number(start) and is_number(end):
            return self.constant(content[start.as_long() : end.as_long()])
        part = self._theory.apply(("slice", self._kind), z3.IntSort(), text, start, end)
        length, size = self.length(text), folded(end - start, start, end)
        laws = both(
            self.length(part) == size,
            implies(size == length, part == text),
            implies(size > 0, self.at(part, self._number(0)) == self.at(text, start)),
        )
        is_within = both(text != NULL, start >= 0, start <= end, end <= length)
        self._theory.know(part != NULL, implies(is_within, laws))
        return part

    def _join(self, left: Term, right: Term) -> Term:
        text = self._theory.apply(("concat", self._kind), z3.IntSort(), left, right)
        self._joined[text.get_id()] = (text, left, right)
        length = self.length(left) + self.length(right)
        laws = both(
            implies(length >= 0, self.length(text) == length),
            implies(left == self._empty, text == right),
            implies(right == self._empty, text == left),
        )
        are_texts = negation(z3.Or(left == NULL, right == NULL))
        self._theory.know(text != NULL, implies(are_texts, laws))
        return text

    def _spell_out(self, text: Term) -> None:
        content = self.value_of(text)
        if content and len(content) <= _LONGEST_SPELT_OUT:
            self._theory.know(self._spells(text, content))

    def _spells(self, text: Term, content: str) -> Term:
        return all_of(self.unit_at(text, self._number(i)) == ord(x) for i, x in enumerate(content))

    def length_of(self, text: Term) -> Term:
        return self._theory.apply(("length", self._kind), integers.sort_of(self._index), text)

    def _number(self, value: int) -> Term:
        return integers.number(value, self._index)
