"""The readings of a function's inputs: what is declared, then what its use suggests."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from warehouse.verify.ir.types import ANY, BOOL, FLOAT64, INTEGER, Array, Opaque, Record, Type
from warehouse.verify.languages.python.evidence import Evidence, Place, element_annotation, hints_in
from warehouse.verify.languages.python.items import OBJECT, STR
from warehouse.verify.languages.python.scopes import Def, Module, parameters_of

_DECLARED: dict[str, Type] = {"int": INTEGER, "float": FLOAT64, "bool": BOOL, "str": STR}
_NAMES = {INTEGER: "an int", FLOAT64: "a float", BOOL: "a bool", STR: "a str"}
_DEEPEST_LIST = 2


@dataclass(frozen=True, slots=True)
class Guess:
    type: Type
    may_be_none: bool

    def __str__(self) -> str:
        return _described(self.type) + (" or None" if self.may_be_none else "")


@dataclass(frozen=True, slots=True)
class Reading:
    evidence: Evidence
    favourite: Type | None  # What a value is taken for when its use allows. None guesses nothing.

    @property
    def is_guessed(self) -> bool:
        return self.favourite is not None

    def of_parameter(self, name: str) -> Guess:
        place = ("local", "", name)
        declared = {ast.dump(each): each for each in self.evidence.annotations[name]}
        may_be_none = "none" in self.evidence.hints(place)
        if len(declared) == 1 and (kind := _declared(*declared.values())):
            return Guess(kind, may_be_none)
        kind = self._guessed(place) if self.is_guessed else ANY
        allows_all = not declared or any("any" in hints_in(each) for each in declared.values())
        return Guess(kind, may_be_none or (kind == ANY and allows_all))

    def of_place(self, place: Place) -> Guess:
        kind = self._guessed(place) if self.is_guessed else ANY
        may_be_none = "none" in self.evidence.hints(place)
        if kind == ANY or (may_be_none and kind in (INTEGER, FLOAT64, BOOL)):
            return Guess(ANY, may_be_none=True)
        return Guess(kind, may_be_none)

    def _guessed(self, place: Place, depth: int = 0) -> Type:
        hints = self.evidence.hints(place)
        if "object" in hints:
            return OBJECT
        is_number = not hints.isdisjoint({"number", "int", "float"})
        is_sequence = not hints.isdisjoint({"list", "sized"})
        is_mapping = {"searched", "indexed"} <= hints and hints.isdisjoint({"str", "list"})
        if "other" in hints or is_mapping or (is_number and (is_sequence or "str" in hints)):
            return ANY
        if "str" in hints:
            return ANY if "list" in hints else STR
        if is_sequence:
            return self._sequence(place, depth)
        if is_number:
            is_float = ("float" in hints) != (self.favourite == FLOAT64) or "only float" in hints
            return FLOAT64 if is_float and "int" not in hints else INTEGER
        if "bool" in hints:
            return BOOL
        return self.favourite if self.favourite and (depth or "operand" in hints) else ANY

    def _sequence(self, place: Place, depth: int) -> Type:
        if depth == _DEEPEST_LIST:
            return ANY
        inner = self.evidence.element(place)
        element = ANY if "none" in self.evidence.hints(inner) else self._guessed(inner, depth + 1)
        is_text = element == STR == self.favourite and "list" not in self.evidence.hints(place)
        return STR if is_text else Array(element)


def readings_of(versions: list[tuple[Module, Def, ast.ClassDef | None]]) -> Iterator[Reading]:
    evidence = Evidence()
    for module, function, owner in versions:
        evidence.gather(module, function, owner)
        for each in parameters_of(function):
            evidence.annotations[each.arg] += [each.annotation] if each.annotation else []
    return (Reading(evidence, favourite) for favourite in (None, INTEGER, FLOAT64, STR))


def _declared(annotation: ast.expr) -> Type | None:
    hints = hints_in(annotation) - {"none"}
    if hints == {"list"}:
        inner = element_annotation(annotation)
        element = _declared(inner) if inner and "none" not in hints_in(inner) else None
        return Array(element) if element else None
    named = {each.removeprefix("only ") for each in hints} - {"number"}
    return _DECLARED.get(named.pop()) if len(named) == 1 else None


def _described(kind: Type) -> str:
    if isinstance(kind, Array):
        inner = _described(kind.element).partition(" ")[2].replace("list", "lists", 1)
        is_open = isinstance(kind.element, Opaque | Record)
        return "a list" if is_open else f"a list of {inner}"
    return _NAMES.get(kind, "an object")
