"""The guard on every proof: a function behaves as before only if what it depends on does."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from warehouse.verify.ir.code import Program
from warehouse.verify.normal.declarations import Declaration
from warehouse.verify.normal.forms import Form
from warehouse.verify.normal.lookup import Lookup
from warehouse.verify.normal.renames import find_renames
from warehouse.verify.normal.terms import words_in
from warehouse.verify.normal.versions import Version, Versions
from warehouse.verify.sources import Sources, Subject

_MOST_PAIRS = 8
_MOST_LISTED = 3
_OWN_CLASS = {"cls", "__class__", "constructor", "Self", "type"}
_READS_ERASED = {"__doc__", "__annotations__", "get_type_hints", "getdoc", "get_annotations"}
# How a declaration was reached: by a use that the solver followed, as the class of a method that
# runs or one of that class's bases, or in any other way.
_Way = Literal["lowered", "owning", "used"]


class Around(NamedTuple):
    changed: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()


class Pair(Versions):
    """What is worked out once for all the functions of a change."""

    def __init__(self, old: Sources, new: Sources, grammar: str) -> None:
        super().__init__(old, new, grammar)
        if renames := find_renames(self):
            self.new.rename(renames)

    @cached_property
    def lookups(self) -> dict[Version, Lookup]:
        old, new = self.old.sources.overridden, self.new.sources.overridden
        overridden = None if old is None or new is None else old | new
        return {each: Lookup(each, overridden) for each in (self.old, self.new)}

    @cached_property
    def used_elsewhere(self) -> set[Declaration]:
        """Changes that a method may reach, which code that we cannot see may call back."""
        reached: set[Declaration] = set()
        for version in (self.old, self.new):
            waiting = [
                x for x in version.all() if x.owner and x.kind == "function" and not _is_static(x)
            ]
            while waiting:
                for name in words_in(waiting.pop().text):
                    found = [x for x in version.named.get(name, ()) if x not in reached]
                    reached.update(found)
                    waiting += found
        return reached


_pairs: dict[tuple[int, int, str], Pair] = {}


def pair_of(old: Subject, new: Subject) -> Pair:
    key = id(old.sources), id(new.sources), new.grammar  # A pair keeps both alive.
    if key not in _pairs:
        if len(_pairs) >= _MOST_PAIRS:
            del _pairs[next(iter(_pairs))]
        _pairs[key] = Pair(old.sources, new.sources, new.grammar)
    return _pairs[key]


def home_of(subject: Subject, version: Version) -> Declaration | None:
    holders = (x for x in version.files.get(subject.path, ()) if x.holds(subject.node))
    return min(holders, key=lambda x: (len(x.nodes[-1].text or b""), x.is_head), default=None)


def own_form(subject: Subject, version: Version) -> Form:
    home = home_of(subject, version)
    names = home.name_nodes if home else ()
    return version.normaliser(subject.path).form([subject.node], names)


def changed_around(old: Subject, new: Subject, programs: tuple[Program, ...] = ()) -> Around:
    """Without programs, nothing but the function itself is taken as compared."""
    pair = pair_of(old, new)
    homes = home_of(old, pair.old), home_of(new, pair.new)
    if not homes[0] or not homes[1]:
        return Around(("the code around it",))
    relied_on = {x for each in programs for x in each.relies_on}
    covers = [x.covers - relied_on for x in programs] or [frozenset(), frozenset()]
    before = _Search(pair, pair.old, old, homes[0], covers[0])
    after = _Search(pair, pair.new, new, homes[1], covers[1])
    if (before.setting.digest, before.place) != (after.setting.digest, after.place):
        return Around(("what it is declared with",))
    changed = after.first_change() or before.first_change() or _first_reordering(before, after)
    if changed:
        return Around((changed,))
    if _is_replaced(before, after):
        return Around(("an import",))
    erased = before.erased_changes() or before.own.erased != after.own.erased
    if erased and (before.words | after.words) & _READS_ERASED:
        return Around(("a docstring or an annotation",))
    assumptions = list(_assumptions(pair, before, after))
    if erased and pair.new.dialect.family == "python":
        assumptions.append("nothing reads docstrings or annotations at run time")
    return Around(assumptions=tuple(assumptions))


@dataclass
class _Search:
    """Everything that one version of a function may depend on."""

    pair: Pair
    version: Version
    subject: Subject
    home: Declaration
    covers: frozenset[str]
    reached: set[Declaration] = field(default_factory=set)  # But for what the solver compared.
    seen: set[tuple[Declaration, _Way]] = field(default_factory=set)
    added_imports: list[Declaration] = field(default_factory=list)
    words: set[str] = field(default_factory=set)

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
        lookup, home = self.pair.lookups[self.version], self.home
        waiting = deque(
            [
                *self._uses(self.own, list(lookup.used_in(self.own, home)), home, "lowered"),
                *self._uses(self.setting, list(lookup.used_in(self.setting, home)), home, "used"),
                *self._around(home, "used"),
                *self._implicit_in_its_file(),
            ]
        )
        self.reached.add(home)
        while waiting:
            declaration, way = step = waiting.popleft()
            if declaration is home or step in self.seen:
                continue
            self.seen.add(step)
            if way != "lowered" or declaration.kind == "type":
                self.reached.add(declaration)
                if not self.pair.twin(self.version, declaration):
                    if not self._is_additive(declaration):
                        return described(declaration)
                    self.added_imports.append(declaration)
            if way != "owning" or not self._is_additive(declaration):
                form = self.version.form(declaration)
                waiting += self._uses(form, lookup.used_by(declaration), declaration, way)
                waiting += self._around(declaration, way)
        return None

    def erased_changes(self) -> bool:
        other = self.pair.other(self.version)
        twins = ((x, self.pair.twin(self.version, x)) for x in self.reached if x is not self.home)
        return any(
            twin
            and x.path in self.pair.changed_paths
            and self.version.form(x).erased != other.form(twin).erased
            for x, twin in twins
        )

    def _uses(
        self, form: Form, used: list[Declaration], user: Declaration, way: _Way
    ) -> Iterator[tuple[Declaration, _Way]]:
        self.words |= form.words
        for each in used:
            if way == "owning" and each.kind in ("type", "import"):
                yield each, way
            else:
                yield (
                    each,
                    "lowered" if way == "lowered" and self._is_covered(each, used) else "used",
                )
        if form.words & _OWN_CLASS and user.owner:
            yield from (
                (x, "used") for x in self.version.named.get(user.owner, ()) if x.kind == "type"
            )

    def _around(self, declaration: Declaration, way: _Way) -> Iterator[tuple[Declaration, _Way]]:
        lookup = self.pair.lookups[self.version]
        if declaration.parent:
            yield declaration.parent, "owning"
        if declaration.owner and (not declaration.parent or self.version.dialect.flow.has_tails):
            types = self.version.named.get(declaration.owner, ())
            yield from ((x, "owning") for x in types if x.kind == "type")
        for each in lookup.governing(declaration):
            is_own_prototype = each.kind == "prototype" and declaration is self.home
            is_lowered = (
                way == "lowered"
                and "prototype" in (each.kind, declaration.kind)
                and each.names == declaration.names
            )
            if each is not declaration:
                yield (
                    each,
                    "lowered"
                    if is_lowered or is_own_prototype
                    else "owning"
                    if self._is_additive(each)
                    else "used",
                )
        for name in declaration.names if declaration.kind == "type" else ():
            members = list(lookup.implicit_members(name, is_built=way != "owning"))
            for each in members:
                yield (
                    each,
                    "lowered" if way == "lowered" and self._is_covered(each, members) else "used",
                )

    def _implicit_in_its_file(self) -> Iterator[tuple[Declaration, _Way]]:
        """It may be handed an object of any class beside it. So may C++ any operator."""
        lookup = self.pair.lookups[self.version]
        return ((x, "used") for x in lookup.implicit if x.path == self.home.path or not x.owner)

    def _is_covered(self, declaration: Declaration, among: list[Declaration]) -> bool:
        """A plain name tells what was lowered only if it has no rival."""
        names = set(declaration.names)
        if not names or not names <= self.covers or declaration.kind in ("statement", "ambient"):
            return False
        if declaration.kind in ("import", "prototype", "type"):
            return True
        rivals = {
            x
            for x in among
            if names & set(x.names) and x.kind not in ("import", "prototype", "type")
        }
        return len(rivals - {self.home}) == 1

    def _is_additive(self, declaration: Declaration) -> bool:
        additive = self.version.dialect.layout.additive
        is_named = self.words & set(declaration.names)
        return (
            declaration.kind in ("import", "ambient")
            and not is_named
            and bool(additive.match(declaration.text.rstrip(" }")))
        )


def _is_replaced(before: _Search, after: _Search) -> bool:
    """An import that gives way to another may bring other things under the same names."""
    return bool({x.path for x in before.added_imports} & {x.path for x in after.added_imports})


def _first_reordering(before: _Search, after: _Search) -> str | None:
    pair = before.pair
    for path in pair.changed_paths:
        twins = [
            after.home if each is before.home else pair.twin(pair.old, each)
            for each in pair.old.files.get(path, ())
            if each in before.reached
        ]
        positions = {each: at for at, each in enumerate(pair.new.files.get(path, ()))}
        kept = [x for x in twins if x and x in positions]
        moved = [positions[x] for x in kept]
        if moved == sorted(moved):
            continue
        for at, first in enumerate(kept):
            for second in kept[at + 1 :]:
                if positions[first] > positions[second] and _order_matters(first, second, pair.new):
                    return f"the order of {described(first)} and {described(second)}"
    return None


def _order_matters(first: Declaration, second: Declaration, version: Version) -> bool:
    layout, kinds = version.dialect.layout, {first.kind, second.kind}
    if layout.reads_in_order:
        return layout.overloads or not kinds <= {"function", "prototype"}
    if set(first.names) & set(second.names):
        return layout.files_are_scopes or "value" in kinds
    if any(x.text.startswith("macro_rules") for x in (first, second)):
        return True
    if any("*" in x.tokens and x.kind == "ambient" for x in (first, second)):
        return layout.files_are_scopes
    if kinds <= {"value", "statement"}:
        return layout.runs_on_loading
    # A default value or a decorator is evaluated where it is written, so rebinding a name matters.
    values = (x for x in (first, second) if x.kind in ("value", "statement"))
    is_rebound = any(
        x.kind == "statement" or any(len(version.named[name]) > 1 for name in x.names)
        for x in values
    )
    return layout.files_are_scopes and is_rebound


def _assumptions(pair: Pair, before: _Search, after: _Search) -> Iterator[str]:
    searches = {each.version: each for each in (before, after)}
    reflects = (before.words | after.words) & pair.new.dialect.layout.reflection
    unattributed = [
        described(each)
        for version, each in pair.changed
        if each is not searches[version].home
        and (each, "lowered") not in searches[version].seen
        and (
            reflects
            or each in pair.used_elsewhere
            or each in searches[version].added_imports
            or _may_act_unnamed(each, pair.lookups[version])
        )
    ]
    unattributed += [
        f"`{x}`" for x in pair.changed_paths if x not in pair.old.files and x not in pair.new.files
    ]
    if names := list(dict.fromkeys(unattributed)):
        more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
        yield f"changes that it does not name leave it alone: {', '.join(names[:_MOST_LISTED])}{more}"


def _may_act_unnamed(declaration: Declaration, lookup: Lookup) -> bool:
    """As a method that other code calls back, or as an effect of loading."""
    if declaration.kind == "function" and not lookup.runs_on_loading(declaration):
        return (
            (bool(declaration.owner) and not _is_static(declaration))
            or lookup.is_implicit(declaration)
            or declaration.nodes[-1].has_error
        )
    if declaration.kind == "value":
        return lookup.version.form(declaration).calls or bool(declaration.owner)
    return declaration.kind != "prototype"


def _is_static(method: Declaration) -> bool:
    return bool(re.match(r"(\w+ )*static ", method.text))


def described(declaration: Declaration) -> str:
    if declaration.kind in ("statement", "ambient") or not declaration.names:
        return f"line {declaration.nodes[-1].start_point[0] + 1} of {declaration.path}"
    return f"`{'.'.join(filter(None, (declaration.owner, declaration.names[0])))}`"
