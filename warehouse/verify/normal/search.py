"""Follows all that one version of a function may depend on, until something has changed."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from warehouse.verify.normal.declarations import Declaration
from warehouse.verify.normal.forms import Form
from warehouse.verify.normal.lookup import Lookup
from warehouse.verify.normal.pairs import Pair, own_form
from warehouse.verify.normal.versions import Version
from warehouse.verify.sources import Subject

_OWN_CLASS = {"cls", "__class__", "constructor", "Self", "type"}
_PASSED_THROUGH = ("import", "prototype", "type")

# How a declaration was reached.
# lowered: by a use that the solver followed, so it may have changed.
# owning: as the class of a method that runs, or a base of that class.
# implied: as something that may run without being named. Guesses end with it: only its own class
#   and plain names are followed on, and the rest is left to the printed assumption.
Way = Literal["lowered", "used", "owning", "implied"]
_Steps = Iterator[tuple[Declaration, Way]]


@dataclass
class Search:
    pair: Pair
    version: Version
    subject: Subject
    home: Declaration  # The declaration that it is, or is a part of.
    covers: frozenset[str]
    reached: set[Declaration] = field(default_factory=set)  # But for what the solver compared.
    seen: set[tuple[Declaration, Way]] = field(default_factory=set)
    added_imports: list[Declaration] = field(default_factory=list)
    words: set[str] = field(default_factory=set)

    @cached_property
    def lookup(self) -> Lookup:
        return self.pair.lookups[self.version]

    @cached_property
    def own(self) -> Form:
        return own_form(self.subject, self.version)

    @cached_property
    def setting(self) -> Form:
        """Its decorators and attributes, or the whole statement that it is a part of."""
        return self.version.form_without(self.home, self.subject.node)

    @property
    def place(self) -> object:
        kind, owners, _, context = self.version.place(self.home)
        return kind, owners, context

    def first_change(self) -> str | None:
        self.reached.add(self.home)
        return self._follow(self._first_steps()) or self._follow(self._hooks_nearby())

    def _follow(self, steps: _Steps) -> str | None:
        waiting = deque(steps)
        while waiting:
            declaration, way = step = waiting.popleft()
            if declaration is self.home or step in self.seen:
                continue
            self.seen.add(step)
            if way != "lowered" or declaration.kind == "type":
                self.reached.add(declaration)
                if not self.pair.twin(self.version, declaration):
                    if not self._is_additive(declaration):
                        return declaration.description
                    self.added_imports.append(declaration)
            if way != "owning" or not self._is_additive(declaration):
                form, used = self.version.form(declaration), self.lookup.used_by(declaration)
                waiting += self._uses(form, used, declaration, way)
                waiting += self._around(declaration, way)
        return None

    def erased_changes(self) -> bool:
        other, paths = self.pair.other(self.version), self.pair.changed_paths
        for each in self.reached - {self.home}:
            twin = each.path in paths and self.pair.twin(self.version, each)
            if twin and self.version.form(each).erased != other.form(twin).erased:
                return True
        return False

    def _first_steps(self) -> _Steps:
        home, lookup = self.home, self.lookup
        yield from self._uses(self.own, lookup.used_in(self._as_used(), home), home, "lowered")
        yield from self._uses(self.setting, lookup.used_in(self.setting, home), home, "used")
        yield from self._around(home, "used")
        if home.owner and lookup.is_constructor(home):  # Bases and fields are initialised with it.
            yield from ((x, "used") for x in self._types_named(home.owner))

    def _as_used(self) -> Form:
        """The `self` of a function inside a method need not be of that method's class."""
        if self.subject.node in (self.home.nodes[-1], *self.home.nodes[-1].children):
            return self.own
        return replace(self.own, mentions={x._replace(is_own=False) for x in self.own.mentions})

    def _hooks_nearby(self) -> _Steps:
        """It may be handed an object of its own class or one beside it, and use any operator."""
        triggers = self.version.dialect.layout.triggers
        for each in self.lookup.implicit:
            if each.path == self.home.path or each.owner in ("", self.home.owner):
                keyword = triggers.get("".join(each.names))
                if not keyword or keyword in self.words:
                    yield each, "implied"

    def _uses(self, form: Form, used: list[Declaration], user: Declaration, way: Way) -> _Steps:
        self.words |= form.words
        if way == "implied":
            yield from ((x, way) for x in used if x.owner in ("", user.owner))
            return
        for each in used:
            is_base = way == "owning" and each.kind in ("type", "import")
            yield each, way if is_base else self._way_to(each, used, way)
        yield from ((x, "implied") for x in self.lookup.dispatched_by(form, user))
        if form.words & _OWN_CLASS:
            yield from ((x, "used") for x in self._types_named(user.owner))

    def _around(self, declaration: Declaration, way: Way) -> _Steps:
        lookup = self.lookup
        if declaration.parent:
            yield declaration.parent, "owning"
        if not declaration.parent or self.version.dialect.layout.has_open_types:
            yield from ((x, "owning") for x in self._types_named(declaration.owner))
        for each in lookup.governing(declaration):
            if each is not declaration:
                yield each, self._way_to_governor(each, declaration, way)
        if way != "implied":
            yield from ((x, "implied") for x in lookup.loading.handlers_of(declaration))
        for name in declaration.names if declaration.kind == "type" else ():
            parts = list(lookup.parts_of(name, is_built=way != "owning"))
            yield from ((x, self._way_to(x, parts, way)) for x in parts)
            is_own = name in lookup.lineage(self.home.owner)
            if way in ("used", "lowered") or (way == "owning" and is_own):
                yield from ((x, "implied") for x in lookup.hooks_of(name, way != "owning"))

    def _way_to(self, declaration: Declaration, among: Iterable[Declaration], way: Way) -> Way:
        """A plain name tells what was lowered only if it has no rival."""
        names = set(declaration.names)
        if way != "lowered" or not names or not names <= self.covers:
            return "implied" if way == "implied" else "used"
        if declaration.kind in _PASSED_THROUGH:
            return way
        rivals = {x for x in among if names & set(x.names) and x.kind not in _PASSED_THROUGH}
        is_defined = declaration.kind in ("function", "value")
        return way if is_defined and len(rivals - {self.home}) == 1 else "used"

    def _way_to_governor(self, governor: Declaration, governed: Declaration, way: Way) -> Way:
        if self._is_additive(governor):
            return "owning"
        is_compared = way == "lowered" or (governed is self.home and governor.kind == "prototype")
        has_overloads = self.version.dialect.layout.overloads
        is_same = "prototype" in (governor.kind, governed.kind) and governor.names == governed.names
        if is_compared and is_same and not (has_overloads and governor.kind == "function"):
            return "lowered"
        return "implied" if way == "implied" else "used"

    def _types_named(self, name: str) -> Iterator[Declaration]:
        return (x for x in self.version.named.get(name, ()) if x.kind == "type")

    def _is_additive(self, declaration: Declaration) -> bool:
        return not self.words & set(declaration.names) and self.version.is_additive(declaration)
