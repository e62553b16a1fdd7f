"""Resolves each repository's imports from outside into the repositories that publish them.

A repository's own edges name an outside thing only by how it was reached, such as
`shop::Client().send`. Replaying those steps in the publisher finds the definition. The result
spans sources, so it has a manifest of its own, and no repository's tables depend on another's.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from warehouse.errors import DamagedError
from warehouse.graph.facts import Facts
from warehouse.graph.languages import LANGUAGES
from warehouse.graph.linking import calls, members
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import File
from warehouse.graph.linking.values import (
    Anything,
    External,
    Function,
    Module,
    Object,
    Overloaded,
    Slot,
    Type,
    Value,
    union,
)
from warehouse.repos.stored import StoredRepo
from warehouse.store.draft import Draft
from warehouse.store.manifest import Manifest
from warehouse.store.shared import shared_store, source_versions
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace

_STEP = re.compile(r"\(\)|[^.()]+")
_TABLES = ("published_names", "imported_modules", "cross_links")
_LINK_COLUMNS = ("repo", "external", "target_repo", "target_path", "target_key", "resolved")
_LANGUAGE_OF_FAMILY = {language.family: language for language in LANGUAGES}


class _Repo:
    def __init__(self, store: SourceStore, manifest: Manifest) -> None:
        self.stored = StoredRepo(store.data_dir, manifest.tables)
        self._draft = Draft(store, manifest)

    @cached_property
    def linker(self) -> Linker:
        return Linker(self.stored.project())

    @cached_property
    def families(self) -> dict[str, str]:
        return dict(self._draft.rows("modules", ["path", "family"]))

    @cached_property
    def externals(self) -> list[tuple[str, str]]:
        """Each outside thing that it uses, with the family of the language that does."""
        uses = self._draft.scan("refs", ["path", "external"]).drop_null()
        paths, chains = (c.to_pylist() for c in uses.group_by(uses.column_names).aggregate([]))
        found = {(self.families[path], chain) for path, chain in zip(paths, chains, strict=True)}
        return sorted(each for each in found if not each[1].startswith("::"))

    def published_names(self) -> set[tuple[str, str]]:
        return {
            (family, name)
            for family in set(self.families.values())
            for name in _LANGUAGE_OF_FAMILY[family].rules().published_names(self.linker.project)
        }


def update_cross_links(workspace: Workspace) -> int:
    """Relinks the repositories that changed and those that import them. Returns the links."""
    store = shared_store(workspace)
    with store.lock():
        manifests = dict(_readable_manifests(workspace))
        base, versions = store.published(), source_versions(manifests)
        known = base.inputs if base else {}
        if changed := {name for name, _ in known.items() ^ versions.items()}:
            repos = {n: _Repo(SourceStore(workspace, n), manifests[n]) for n in versions}
            draft = Draft(store, base)
            _relink(draft, repos, changed)
            store.publish(base := draft.manifest(inputs=versions))
        return base.row_count("cross_links") if base else 0


def _readable_manifests(workspace: Workspace) -> Iterator[tuple[str, Manifest]]:
    for name in workspace.settings().repos:
        with suppress(DamagedError):  # One damaged source must not fail the others' syncs.
            if manifest := SourceStore(workspace, name).published():
                yield name, manifest


def _relink(draft: Draft, repos: dict[str, _Repo], changed: set[str]) -> None:
    present = sorted(changed & repos.keys())
    names = [(repo, *each) for repo in present for each in repos[repo].published_names()]
    touched = {row[1:] for row in names} | set(draft.rows(_TABLES[0], ["family", "name"], changed))
    modules = {(r, f, chain.partition("::")[0]) for r in present for f, chain in repos[r].externals}
    draft.replace("published_names", changed, names)
    draft.replace("imported_modules", changed, sorted(modules))
    importers = {
        repo
        for repo, family, module in draft.rows("imported_modules", ["repo", "family", "module"])
        if any((family, name) in touched for name in prefixes(module))
    }
    publishers = _Publishers(draft, repos)
    stale = set(changed)
    links = [link for repo in present for link in publishers.links(repo, repos[repo].externals)]
    for repo in sorted(importers.intersection(repos) - changed):
        # What it takes from other publishers stands, so their parses are not opened.
        uses = repos[repo].externals
        chains = {chain for family, chain in uses if touched.intersection(_names(family, chain))}
        old = draft.rows("cross_links", _LINK_COLUMNS, [repo])
        new = [row for row in old if row[1] not in chains]
        new += publishers.links(repo, [each for each in uses if each[1] in chains])
        if sorted(new) != sorted(old):
            stale.add(repo)
            links += new
    draft.replace("cross_links", stale, links)


class _Publishers:
    def __init__(self, draft: Draft, repos: dict[str, _Repo]) -> None:
        self._repos = repos
        self._by_name: dict[tuple[str, str], list[str]] = defaultdict(list)
        for repo, family, name in sorted(draft.rows("published_names", ["repo", "family", "name"])):
            self._by_name[family, name].append(repo)

    def links(self, repo: str, uses: Iterable[tuple[str, str]]) -> Iterator[tuple[Any, ...]]:
        for family, chain in uses:
            nearest = next(filter(None, map(self._by_name.get, _names(family, chain))), [])
            targets = [
                (other, *end)
                for other in nearest
                if other != repo
                for end in _ends(self._repos[other].linker, family, chain)
            ]
            yield from ((repo, chain, *target, len(targets) == 1) for target in targets)


def _names(family: str, chain: str) -> list[tuple[str, str]]:
    """Those under which its module may be published, the longest first."""
    return [(family, name) for name in prefixes(chain.partition("::")[0])]


def prefixes(module: str) -> list[str]:
    """`a.b/c`, `a.b` and `a`."""
    return [
        module,
        *(module[: each.start()] for each in reversed(list(re.finditer("[./]", module)))),
    ]


def _ends(linker: Linker, family: str, chain: str) -> Iterator[tuple[str, str]]:
    try:
        value = _replay(linker, family, chain)
    except RecursionError:
        return
    finally:
        linker.memo.finish_file("")
    called = tuple(x for x in linker.force(value) if isinstance(x, Function | Type))
    for atom in called or value:
        match atom:
            case Function(symbol) | Slot(symbol) | Type(Object(symbol)) if symbol.file.path:
                yield symbol.file.path, symbol.definition.key
            case Overloaded(options):
                yield from ((x.symbol.file.path, x.symbol.definition.key) for x in options)
            case Module(_, file) if file and file.path:
                yield file.path, ""


def _replay(linker: Linker, family: str, chain: str) -> Value:
    rules = _LANGUAGE_OF_FAMILY[family].rules()
    importer = File("-", Facts(), rules, linker.memo)
    module, _, rest = chain.partition("::")
    value, steps = rules.find_module(linker, importer, module), _STEP.findall(rest)

    def member(name: str) -> Value:
        found = union(members.member(linker, rules, atom, name) for atom in linker.force(value))
        return tuple(atom for atom in found if not isinstance(atom, Anything | External))

    while steps and value:
        step = steps.pop(0)
        if step == "()":
            value = union(
                calls.result_without_arguments(linker, importer, x) for x in linker.force(value)
            )
        elif steps[:1] == ["()"] and (method := member(f"{step}()")):
            value, steps = method, steps[1:]  # Some languages name a method with its brackets.
        else:
            value = member(step)
    return value
