"""Reads a model as inputs for the interpreter, which has the last word on a difference."""

from itertools import combinations

import z3

from warehouse.verify.ir.types import Array, Opaque, Record, Text, Type
from warehouse.verify.solver import integers, terms
from warehouse.verify.solver.comparison import Comparison, Model, holds
from warehouse.verify.solver.execution import Event
from warehouse.verify.solver.layout import SHARED, Part
from warehouse.verify.solver.terms import NULL, Term
from warehouse.verify.solver.values import Typed
from warehouse.verify.trials import inputs
from warehouse.verify.trials.inputs import Datum, Inputs, Place, Ref

_LONGEST = 64


def inputs_from(model: Model, comparison: Comparison) -> Inputs:
    return Inputs(invent=_Reader(model, comparison).read)


def is_small(comparison: Comparison) -> Term:
    """Whether the arrays and texts that are read are short enough to show."""
    return terms.all_of(length <= _LONGEST for length in comparison.theory.lengths.values())


def is_unlike(model: Model, comparison: Comparison) -> Term:
    """Asks for other parameters than a model's, and for texts that differ from their start."""
    params, values = comparison.params, comparison.values
    wishes = [terms.any_of(x != model.eval(x, model_completion=True) for x, _ in params)]
    for (one, kind), (other, its) in combinations(params, 2):
        if isinstance(kind, Text) and its == kind:
            texts, start = values.texts(kind), integers.number(0, values.index)
            wishes.append(
                terms.either(one == other, texts.at(one, start) != texts.at(other, start))
            )
    return terms.all_of(wishes)


class _Reader:
    def __init__(self, model: Model, comparison: Comparison) -> None:
        self._model, self._comparison, self._values = model, comparison, comparison.values
        self._arrays: dict[Ref, Array] = {}

    def read(self, place: Place, kind: Type) -> Datum:
        term = self._term(place, kind)
        datum = inputs.simplest(place, kind) if term is None else self._datum(term, kind)
        if isinstance(datum, Ref) and isinstance(kind, Array):
            self._arrays[datum] = kind
        return datum

    def _term(self, place: Place, kind: Type) -> Term | None:
        match place:
            case inputs.Param(position):
                return self._comparison.params[position].term
            case inputs.Field(None, name):
                return self._on_entry(Part(SHARED, "global", kind, name), 0)
            case inputs.Field(Ref(int(owner)), name):
                return self._on_entry(Part(SHARED, "field", kind, name), owner)
            case inputs.Length(Ref(int(owner)) as array) if array in self._arrays:
                length = self._on_entry(Part(SHARED, "length", self._arrays[array].element), owner)
                return z3.IntVal(max(0, integers.value_of(self._value(length), self._values.index)))
            case inputs.Element(Ref(int(owner)), index):
                elements = self._on_entry(Part(SHARED, "elements", kind), owner)
                return elements[integers.number(index, self._values.index)]
            case inputs.Raises(name, earlier) if event := self._event(name, earlier):
                return event.raises
            case inputs.Result(name, earlier, position) if event := self._event(name, earlier):
                given = event.results[position : position + 1]
                return next((each.term for each in given if each.type == kind), None)
        return None

    def _datum(self, term: Term, kind: Type) -> Datum:
        value = self._value(term)
        if isinstance(kind, Text | Array | Record | Opaque) and value.eq(NULL):
            return None if kind.may_be_null else inputs.simplest(inputs.Param(-1), kind)
        if isinstance(kind, Array | Record | Opaque):
            return Ref(value.as_long())
        known = self._values.value_of(Typed(value, kind))
        if known is None and isinstance(kind, Text):
            return self._spelt(value, kind)
        return inputs.simplest(inputs.Param(-1), kind) if known is None else known

    def _spelt(self, text: Term, kind: Text) -> str:
        texts, index = self._values.texts(kind), self._values.index
        length = integers.value_of(self._value(texts.length_of(text)), index)
        positions = (integers.number(each, index) for each in range(min(length, _LONGEST)))
        units = (self._value(texts.unit_at(text, each)).as_long() for each in positions)
        limit = min(1 << kind.unit_bits, 0x110000)
        # A text whose length the model leaves open must still be none of the others.
        return "".join(chr(unit % limit) for unit in units) or f"t{text}"

    def _event(self, name: str, earlier: int) -> Event | None:
        for execution in (self._comparison.old, self._comparison.new):
            events = [x for x in execution.events if x.name == name and holds(self._model, x.when)]
            if earlier < len(events):
                return events[earlier]
        return None

    def _on_entry(self, part: Part, owner: int) -> Term:
        memory = self._comparison.memory
        return memory.left_by(memory.first_world, part)[owner]

    def _value(self, term: Term) -> Term:
        return self._model.eval(term, model_completion=True)
