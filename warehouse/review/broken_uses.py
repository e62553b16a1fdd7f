"""Finds the uses that a change could bear on, and has each judged before and after it."""

import posixpath
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from warehouse.graph import expressions as e
from warehouse.graph.extraction import STACK_FRAMES
from warehouse.graph.facts import Reference
from warehouse.graph.languages import language_of
from warehouse.graph.linking import generics, members
from warehouse.graph.linking.project import File
from warehouse.graph.linking.values import Module, Object
from warehouse.repos.crossing import prefixes
from warehouse.review.change import Change
from warehouse.review.signatures.codebase import Codebase
from warehouse.review.signatures.dialect import Site, mentions
from warehouse.review.signatures.judging import DIALECTS, Lost, Refused, judge
from warehouse.store.snapshot import literals

_MANIFESTS = (".toml", ".txt", ".cfg", ".json", ".mod", ".xml", ".gradle", ".kts", "setup.py")


class BrokenUse(NamedTuple):
    repo: str
    path: str
    site: Site
    verdict: Lost | Refused


class Search:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.old, self.new = self._open({change.repo: ""})

    def broken_uses(self) -> Iterator[BrokenUse]:
        change = self.change
        sys.setrecursionlimit(max(STACK_FRAMES, sys.getrecursionlimit()))
        if not self._files:
            return
        keys = literals([f"{old.path}#{old.key}" for old, _ in change.touched if old] or [""])
        gone = literals([path for path, file in change.files.items() if file.new is None] or [""])
        named = f"name in ({literals(sorted(self._names) or [''])})"
        reaching = (
            f"{named} or target_path || '#' || target_key in ({keys}) or target_path in ({gone})"
        )
        if gone != "''":
            reaching += " or (kind = 'import' and family = 'go')"  # A package has no one file.
        yield from self._judged(change.repo, self.old, self.new, reaching)
        for repo in self._dependants():
            old, new = self._open({change.repo: "publisher/", repo: "dependant/"})
            uses = self._judged(repo, old, new, f"{named} or external not like '::%'")
            yield from (each for each in uses if self._is_published(old, new, each.verdict))

    def _open(self, folders: dict[str, str]) -> tuple[Codebase, Codebase]:
        before, after = self.change.before.snapshot, self.change.after.snapshot
        return Codebase(before, folders), Codebase(after, folders)

    def _judged(self, repo: str, old: Codebase, new: Codebase, where: str) -> Iterator[BrokenUse]:
        names: dict[str, set[str]] = defaultdict(set)
        for path, name in self.change.before.snapshot.rows(
            f"""select distinct path, name from stored_refs
                where source = {literals([repo])} and ({where})"""
        ):
            names[path].add(name)
        for path in sorted(names):
            language = language_of(path)
            dialect = DIALECTS.get(language.family) if language else None
            before, after = old.file(repo, path), new.file(repo, self._path_now(repo, path))
            if not (dialect and before and after):
                continue
            for earlier, later in _paired(before, after, names[path]):
                site = Site(new, after, later)
                try:
                    verdict = judge(dialect, Site(old, before, earlier), site)
                except RecursionError:
                    continue
                if verdict and not self._became_a_dependency(verdict, site):
                    yield BrokenUse(*new.origin(after.path), site, verdict)

    def _path_now(self, repo: str, path: str) -> str:
        file = self.change.files.get(path) if repo == self.change.repo else None
        return self.renamed.get(path, path) if file and file.new is None else path

    @cached_property
    def renamed(self) -> dict[str, str]:
        """The new file that took a deleted one's definitions."""
        files = self.change.files
        pairs = ((old.path, new.path) for old, new in self.change.moved)
        return {old: new for old, new in pairs if files[old].new is None and files[new].old is None}

    def _became_a_dependency(self, verdict: Lost | Refused, site: Site) -> bool:
        """A module that is deleted and then required comes from outside."""
        named = site.named
        if not isinstance(verdict, Lost) or type(named) is not e.Import:
            return False
        if named.specifier.startswith(".") or not verdict.holder:
            return False
        added = [
            line
            for path, file in self.change.files.items()
            if file.new and path.endswith(_MANIFESTS)
            for line in set(file.new.split("\n")) - set((file.old or "").split("\n"))
        ]
        text = "\n".join(added).lower().replace("-", "_")
        ours = {name for _, name in self._published_now}
        names = [x for x in prefixes(named.specifier) if x not in ours and x not in ("com", "org")]
        return any(mentions(text, each.lower().replace("-", "_")) for each in names)

    @cached_property
    def _files(self) -> list[tuple[File, File | None]]:
        """Each file of code that was there before, and what it is now."""
        repo, found = self.change.repo, []
        for path, file in self.change.files.items():
            language = language_of(path)
            is_judged = language and language.family in DIALECTS and file.old is not None
            if is_judged and (old := self.old.file(repo, path)):
                found.append((old, self.new.file(repo, path)))
        return found

    @cached_property
    def _names(self) -> set[str]:
        """Those that may mean something else now, even where their definition is untouched."""
        names = {old.name for old, _ in self.change.touched if old}
        for old, new in self._files:
            now = new.facts.bindings if new else {}
            keys = {x for x, expr in old.facts.bindings.items() if now.get(x) != expr}
            if keys & {"*", "*exported"} or not new:
                keys |= self._offered(old, set())
            for definition in old.facts.definitions:
                symbol, later = old.symbol(definition.key), new and new.symbol(definition.key)
                if symbol and later and definition.bases != later.definition.bases:
                    instance = generics.own_instance(self.old.linker, symbol)
                    line = members.ancestry(self.old.linker, instance)
                    files = (x.symbol.file for x in line if type(x) is Object)
                    names |= {each.name for file in files for each in file.facts.definitions}
            keys = {each for each in keys if ":" not in each}  # The rest are locals.
            names |= {x.removesuffix("()").rpartition(".")[2].rpartition(" ")[2] for x in keys}
            if not new:
                folder, name = posixpath.split(old.path)
                names |= {posixpath.basename(folder), name.partition(".")[0]}
        for old_symbol, new_symbol in self.change.touched:
            symbol_now = (
                new_symbol or old_symbol
            )  # A field or constructor changes its class's call.
            if symbol_now and symbol_now.parent:
                names.add(symbol_now.parent.rpartition(".")[2])
        return names | self._heirs(names) | {"super", "this", "cls"}

    def _heirs(self, names: set[str]) -> set[str]:
        """The classes that inherit from those of these names, and so their constructors."""
        rows = self.old.rows("refs", "name, owner", "kind = 'inherit'")
        found, newest = set[str](), names
        while newest := {x.rpartition(".")[2] for _, name, x in rows if name in newest} - found:
            found |= newest
        return found

    def _offered(self, file: File, seen: set[File]) -> set[str]:
        seen.add(file)
        keys, stars = set(file.facts.bindings), file.binding("*")
        for star in stars.options if type(stars) is e.Either else ():
            for module in self.old.linker.value(file, star):
                if type(module) is Module and module.file and module.file not in seen:
                    keys |= self._offered(module.file, seen)
        return keys

    @cached_property
    def _published(self) -> set[tuple[str, str]]:
        return self._published_in(self.old)

    def _published_in(self, code: Codebase) -> set[tuple[str, str]]:
        languages = filter(None, (language_of(old.path) for old, _ in self._files))
        rules = {each.family: each.rules() for each in languages}
        project = code.linker.project
        return {(family, x) for family in rules for x in rules[family].published_names(project)}

    def _dependants(self) -> list[str]:
        """Those that import a package which this repository alone publishes."""
        snapshot, repo = self.change.before.snapshot, self.change.repo
        others = literals([each for each in snapshot.repos if each != repo] or [""])
        if len(snapshot.repos) < 2:
            return []
        sql = f"select family, name from stored_published_names where repo in ({others})"
        ours = self._published - set(snapshot.rows(sql))
        if ours != self._published:
            self.change.notes.append(
                "another repository publishes the same package, so its users are not judged"
            )
        sql = f"select repo, family, module from stored_imported_modules where repo in ({others})"
        rows = snapshot.rows(sql)
        return sorted(
            {x for x, family, at in rows if any((family, p) in ours for p in prefixes(at))}
        )

    def _is_published(self, old: Codebase, new: Codebase, verdict: Lost | Refused) -> bool:
        """A package that leaves whole, or under a new name, may still be had as it was."""
        file = verdict.holder if isinstance(verdict, Lost) else verdict.old.file
        if not file or old.origin(file.path)[0] != self.change.repo:
            return False
        language = language_of(file.path)
        kept = self._published & self._published_now
        return language is not None and any(family == language.family for family, _ in kept)

    @cached_property
    def _published_now(self) -> set[tuple[str, str]]:
        return self._published_in(self.new)


def _paired(old: File, new: File, names: set[str]) -> Iterator[tuple[Reference, Reference]]:
    """Each use in the new file, with the use that it most likely was."""
    earlier: dict[tuple[str, str], list[Reference]] = defaultdict(list)
    for each in old.facts.references():
        if each.name in names:
            earlier[each.kind, each.name].append(each)
    for now in new.facts.references():
        if options := earlier.get((now.kind, now.name)):
            yield max(options, key=lambda each: _likeness(each, now)), now


def _likeness(old: Reference, new: Reference) -> tuple[bool, bool, bool, int]:
    callees = [x.expr.callee if type(x.expr) is e.Call else x.expr for x in (old, new)]
    is_alike = callees[0] == callees[1]
    return old.expr == new.expr, is_alike, old.owner == new.owner, -abs(old.line - new.line)
