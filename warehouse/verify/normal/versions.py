"""The declarations of two versions of the code, and which of them changed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import TypeVar

from tree_sitter import Node

from warehouse.graph.languages import language_of
from warehouse.verify.normal.declarations import Declaration, declarations_in
from warehouse.verify.normal.dialects import DIALECTS
from warehouse.verify.normal.forms import Form, Mention, Normaliser, Renames
from warehouse.verify.normal.reading import Macros
from warehouse.verify.sources import Sources

_NAME = re.compile(r"[\w$]+")
_Place = tuple[str, str, tuple[str, ...], bytes]
Key = TypeVar("Key")


class Version:
    """One side's files of one family of languages."""

    def __init__(self, sources: Sources, grammar: str) -> None:
        self.sources, self.dialect = sources, DIALECTS[grammar]
        self.grammars = {
            path: found for path in sources.texts if (found := _grammar_of(path, grammar))
        }
        self.renames: dict[str, Renames] = {}
        self._forms: dict[Declaration, Form] = {}
        self._places: dict[str, dict[_Place, list[Declaration]]] = {}

    @cached_property
    def files(self) -> dict[str, list[Declaration]]:
        return {
            path: declarations_in(path, self.sources.root(path, grammar), DIALECTS[grammar])
            for path, grammar in self.grammars.items()
        }

    @cached_property
    def macros(self) -> Macros:
        bodies: dict[str, str] = {}
        for path in self.grammars:
            for name, body in self.dialect.layout.macros.findall(self.sources.texts[path]):
                bodies[name] = f"{bodies[name]} , {body}" if name in bodies else body
        if self.dialect.scoping.shadows_in_scope:  # In a pattern, such a name declares nothing.
            constants = (x for x in self.all() if x.kind in ("type", "value", "import"))
            bodies |= {name: "" for each in constants for name in each.names}
        return Macros(bodies)

    @cached_property
    def named(self) -> dict[str, list[Declaration]]:
        return _grouped((name, each) for each in self.all() for name in each.names)

    @cached_property
    def owned(self) -> dict[str, list[Declaration]]:
        return _grouped((each.owner, each) for each in self.all() if each.owner)

    @cached_property
    def ambient(self) -> dict[str, list[Declaration]]:
        return _grouped(
            (x.path, x) for x in self.all() if x.kind == "ambient" or self.is_additive(x)
        )

    def is_additive(self, declaration: Declaration) -> bool:
        is_import = declaration.kind in ("import", "ambient")
        return is_import and bool(self.dialect.layout.additive.match(declaration.text.rstrip(" }")))

    def all(self) -> Iterator[Declaration]:
        return (each for found in self.files.values() for each in found)

    def normaliser(self, path: str) -> Normaliser:
        return Normaliser(
            DIALECTS[self.grammars[path]], self.macros, self.renames.get(path, Renames())
        )

    def form(self, declaration: Declaration) -> Form:
        if declaration not in self._forms:
            self._forms[declaration] = self.form_without(declaration)
        return self._forms[declaration]

    def form_without(self, declaration: Declaration, *holes: Node) -> Form:
        normaliser = self.normaliser(declaration.path)
        if not declaration.tokens:
            return normaliser.form(
                declaration.nodes, declaration.name_nodes, holes, declaration.members
            )
        form = normaliser.form(declaration.nodes[:-1])
        found = set(_NAME.findall(declaration.text))
        return replace(
            form,
            digest=form.digest + declaration.text.encode(),
            mentions=form.mentions
            | {Mention(x, is_member=True) for x in found | _default(declaration)},
            words=form.words | found | _default(declaration),
        )

    def rename(self, renames: dict[str, Renames]) -> None:
        self.renames = renames
        self._forms.clear()
        self._places.clear()

    def place(self, declaration: Declaration) -> _Place:
        """What its counterpart in the other version shares with it."""
        renames = self.renames.get(declaration.path, Renames())
        old = {**renames.functions, **renames.methods, **renames.classes}
        names = tuple(old.get(x, x) for x in declaration.names)
        # A class's own changes are told apart from its members'. What frames them is not.
        context = b"".join(
            self.form(x).digest if x.kind == "frame" or not self._is_only(x) else b"%d" % x.turn
            for x in declaration.heads()
        )
        owners = (old.get(x.owner, x.owner) for x in (declaration, *declaration.heads()))
        return declaration.kind, ".".join(owners), names, context

    def at(self, path: str, place: _Place) -> list[Declaration]:
        if path not in self._places:
            self._places[path] = defaultdict(list)
            for each in self.files.get(path, ()):
                self._places[path][self.place(each)].append(each)
        return self._places[path].get(place, [])

    def _is_only(self, head: Declaration) -> bool:
        """Rather than one of the many blocks that may give a type its methods."""
        return bool(head.names) and not self.dialect.layout.has_open_types


class Versions:
    def __init__(self, old: Sources, new: Sources, grammar: str) -> None:
        self.old, self.new = Version(old, grammar), Version(new, grammar)
        self.changed_paths = sorted(
            x for x in {*old.texts, *new.texts} if old.texts.get(x) != new.texts.get(x)
        )
        self._twins: dict[Declaration, Declaration | None] = {}

    def other(self, version: Version) -> Version:
        return self.new if version is self.old else self.old

    def twin(self, version: Version, declaration: Declaration) -> Declaration | None:
        """Its unchanged counterpart in the other version."""
        if declaration not in self._twins:
            other, path, place = self.other(version), declaration.path, version.place(declaration)
            ours, theirs = version.at(path, place), other.at(path, place)
            if list(map(_written, ours)) == list(map(_written, theirs)):
                self._twins.update(zip(ours, theirs, strict=True))
            else:
                waiting = _grouped((other.form(x).digest, x) for x in reversed(theirs))
                for each in ours:
                    same = waiting.get(version.form(each).digest)
                    self._twins[each] = same.pop() if same else None
        return self._twins[declaration]

    @cached_property
    def changed(self) -> list[tuple[Version, Declaration]]:
        return [
            (version, each)
            for version in (self.new, self.old)
            for path in self.changed_paths
            for each in version.files.get(path, ())
            if not self.twin(version, each)
        ]


def _written(declaration: Declaration) -> object:
    return declaration.tokens, [
        (x.text, b"__LINE__" in (x.text or b"") and x.start_point) for x in declaration.nodes
    ]


def _default(declaration: Declaration) -> set[str]:
    is_default = "from" in declaration.tokens[2:] and "{" not in declaration.tokens
    return {"default", "exports"} if is_default else set()


def _grammar_of(path: str, grammar: str) -> str | None:
    language = language_of(PurePosixPath(path).name)
    dialect = DIALECTS.get(language.grammar) if language else None
    if not language or not dialect or dialect.family != DIALECTS[grammar].family:
        return None
    return language.grammar


def _grouped(pairs: Iterable[tuple[Key, Declaration]]) -> dict[Key, list[Declaration]]:
    groups: dict[Key, list[Declaration]] = {}
    for key, declaration in pairs:
        groups.setdefault(key, []).append(declaration)
    return groups
