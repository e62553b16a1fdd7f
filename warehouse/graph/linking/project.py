"""A repository as the linker sees it. Every question asked of it is recorded as a read."""

from __future__ import annotations

import posixpath
import weakref
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from warehouse.graph.expressions import Expr
from warehouse.graph.facts import Definition, Facts
from warehouse.graph.languages import language_of
from warehouse.graph.linking.memo import Memo

if TYPE_CHECKING:
    from warehouse.graph.linking.rules import Rules

# Reads that are not of one file's facts. No path starts with a slash.
EXISTS, NAMED, TEXT, PACKAGE = "/exists", "/named", "/text", "/package"


class Symbol:
    __slots__ = ("definition", "file")

    def __init__(self, file: File, definition: Definition) -> None:
        self.file = file
        self.definition = definition

    def __repr__(self) -> str:
        return f"<{self.file.path}#{self.definition.key}>"


class File:
    def __init__(self, path: str, facts: Facts, rules: Rules, memo: Memo) -> None:
        self.path = path  # "" for a language's library stub.
        self.facts = facts
        self.rules = rules
        self._memo = memo
        self._symbols = {each.key: Symbol(self, each) for each in facts.definitions}

    def __repr__(self) -> str:
        return f"<{self.path}>"

    @cached_property
    def package(self) -> str:
        return self.rules.package_of(self.path, self.facts)

    def binding(self, key: str) -> Expr | None:
        self._memo.reads.append((self.path, key))
        return self.facts.bindings.get(key)

    def symbol(self, key: str) -> Symbol | None:
        self._memo.reads.append((self.path, key))
        return self._symbols.get(key)


class Project:
    def __init__(
        self,
        paths: Collection[str],
        packages: Mapping[str, str],
        load_facts: Callable[[str], Facts],
        load_text: Callable[[str], str],
    ) -> None:
        self.memo = Memo()
        # Values are hidden from the garbage collector, so it cannot see their cycles.
        weakref.finalize(self, self.memo.clear).atexit = False
        self._paths = paths
        self._packages = packages  # By path, for the files that are in one.
        self._load_facts = load_facts
        self._load_text = load_text
        self._files: dict[str, File] = {}
        self._package_bindings: dict[str, dict[str, list[File]]] = {}

    def file(self, path: str) -> File | None:
        """The parsed file at `path`, if there is one."""
        self.memo.reads.append((EXISTS, path))
        return self._file(path) if path in self._paths and language_of(path) else None

    def paths(self) -> Collection[str]:
        """Not recorded, so not for linking."""
        return self._paths

    def has_file(self, path: str) -> bool:
        self.memo.reads.append((EXISTS, path))
        return path in self._paths

    def has_folder(self, path: str) -> bool:
        self.memo.reads.append((EXISTS, f"{path}/"))
        return f"{path}/" in self._folders

    def named(self, name: str) -> list[str]:
        """Every path that ends in `name`, in order. A folder's name and path end in a slash."""
        self.memo.reads.append((NAMED, name))
        return self._by_name.get(name, [])

    def text(self, path: str) -> str | None:
        """For configuration files."""
        self.memo.reads.append((TEXT, path))
        return self._load_text(path) if path in self._paths else None

    def has_package(self, package: str) -> bool:
        self.memo.reads.append((PACKAGE, package))
        return package in self._by_package

    def files_binding(self, package: str, key: str) -> list[File]:
        """The files of a package that bind `key`, in order."""
        self.memo.reads.append((f"{PACKAGE}/{package}", key))
        if package not in self._package_bindings:
            index = self._package_bindings[package] = {}
            for file in map(self._file, self._by_package.get(package, ())):
                for bound in file.facts.bindings:
                    index.setdefault(bound, []).append(file)
        return self._package_bindings[package].get(key, [])

    def _file(self, path: str) -> File:
        if path not in self._files:
            language = language_of(path)
            assert language
            self._files[path] = File(path, self._load_facts(path), language.rules(), self.memo)
        return self._files[path]

    @cached_property
    def _folders(self) -> set[str]:
        return folders_of(self._paths)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted([*self._paths, *self._folders]):
            found[last_part(path)].append(path)
        return found

    @cached_property
    def _by_package(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path, package in sorted(self._packages.items()):
            found[package].append(path)
        return found


def folders_of(paths: Iterable[str]) -> set[str]:
    """Every folder above any of `paths`, with a slash at its end."""
    folders: set[str] = set()
    for folder in {path.rpartition("/")[0] for path in paths}:
        while folder and f"{folder}/" not in folders:
            folders.add(f"{folder}/")
            folder = posixpath.dirname(folder)
    return folders


def last_part(path: str) -> str:
    return path[path.rfind("/", 0, -1) + 1 :]


def join(*steps: str) -> str:
    """A path as a project spells it, where the root is empty."""
    path = posixpath.normpath(posixpath.join(*steps))
    return "" if path == "." else path
