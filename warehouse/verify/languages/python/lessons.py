"""What one pass over both versions teaches the next. Passes repeat until nothing is learned."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from warehouse.verify.ir.types import ANY, Array, Record, Type
from warehouse.verify.languages.python.items import OBJECT, Forms

Flow = dict[str, Forms]  # The types that each variable may have at some point.


def is_undecided(element: Type) -> bool:
    """Of the elements of a list that nothing has been put in."""
    return isinstance(element, Record) and element != OBJECT


@dataclass(slots=True)
class Lessons:
    is_new: bool = False
    loop_heads: dict[Hashable, Flow] = field(default_factory=dict)
    elements: dict[str, Type | None] = field(default_factory=dict)  # By where the list is made.
    returned_element: Type = ANY
    # Types of elements, names of fields and ways of lowering that turned out too narrow.
    given_up: set[Hashable] = field(default_factory=set)
    tags: dict[str, int] = field(default_factory=dict)

    def give_up(self, what: Hashable) -> bool:
        """False if it had been already."""
        if what in self.given_up:
            return False
        self.given_up.add(what)
        self._retype()
        return True

    def element_at(self, site: str, first: Type | None) -> Type:
        element = first or self.elements.setdefault(site, None) or Record(site)
        return ANY if element in self.given_up else element

    def decide(self, undecided: Type, element: Type) -> None:
        assert isinstance(undecided, Record)
        inner = element
        while isinstance(inner, Array):
            inner = inner.element
        if not self.elements.get(undecided.name) and not is_undecided(inner):
            self.elements[undecided.name] = element
            self._retype()

    def decide_the_rest(self) -> None:
        for site in [site for site, element in self.elements.items() if not element]:
            self.elements[site] = self.returned_element
            self._retype()

    def _retype(self) -> None:
        self.is_new = True
        self.loop_heads.clear()
