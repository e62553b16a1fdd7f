"""One repository as it was before a change, read in as few queries as possible."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

from warehouse.graph.facts import CLASS_KINDS, FUNCTION_KINDS
from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import Graph
from warehouse.store.snapshot import literals

T = TypeVar("T")

_FEW_FILES = 400  # Up to this many, one query for all is cheaper than one for each need.


class Defined(NamedTuple):
    path: str
    key: str
    name: str
    kind: str
    parent: str
    line: int
    start_line: int
    end_line: int
    is_test: bool

    @property
    def qualified(self) -> list[str]:
        """The names that lead to it from the top of its file."""
        return [name.partition("~")[0] for name in self.key.split(".")]

    @property
    def is_function(self) -> bool:
        return self.kind in FUNCTION_KINDS or self.kind == "property"

    @property
    def is_class(self) -> bool:
        return self.kind in CLASS_KINDS


class Mention(NamedTuple):
    """A reference, whatever it resolves to."""

    path: str
    line: int
    owner: str
    kind: str
    name: str
    target_path: str | None
    target_key: str | None
    external: str | None


class Code:
    def __init__(self, graph: Graph, repo: str) -> None:
        """`graph` must hold no other repository."""
        self.graph = graph
        self.repo = repo
        self._definitions: dict[str, dict[str, Defined]] = {}
        self._texts: dict[str, str] = {}
        self._kept: dict[object, object] = {}

    def opened(self) -> "Code":
        """Reads now what nearly every selection needs."""
        _ = self.roles, self.holding_tests
        return self

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self.graph.snapshot.rows(sql)

    def node(self, path: str, key: str) -> Node:
        return Node(self.repo, path, key)

    def kept(self, make: Callable[["Code"], T]) -> T:
        """What `make` derives from this code, made once."""
        if make not in self._kept:
            self._kept[make] = make(self)
        return cast(T, self._kept[make])

    @cached_property
    def roles(self) -> dict[str, str]:
        """Every indexed file, sorted."""
        return dict(sorted(self.rows("select path, role from stored_files")))

    @cached_property
    def holding_tests(self) -> list[tuple[str, str]]:
        """Each file that defines a test, and the family of its language."""
        return self.rows("select distinct path, family from stored_symbols where is_test")

    def text(self, path: str) -> str:
        return self.texts([path])[path]

    def texts(self, paths: Collection[str]) -> dict[str, str]:
        if missing := self._to_load(paths, self._texts):
            self._texts |= dict.fromkeys(missing, "")
            sql = f"select path, text from stored_files where path in ({literals(missing)})"
            self._texts.update(self.rows(sql))
        return {path: self._texts[path] for path in paths}

    def containing(self, words: Collection[str]) -> dict[str, str]:
        """The text of each file that holds one of `words`."""
        if not words:
            return {}
        condition = " or ".join(f"contains(text, {literals([word])})" for word in words)
        found = dict(self.rows(f"select path, text from stored_files where {condition}"))
        self._texts |= found
        return dict(sorted(found.items()))

    def load_definitions(self, paths: Collection[str]) -> None:
        if missing := self._to_load(paths, self._definitions):
            self._definitions |= {path: {} for path in missing}
            files = [(self.repo, path) for path in missing]
            for row in self.graph.edges.symbols.rows("file", files, *Defined._fields):
                self._definitions[row[0]][row[1]] = Defined._make(row)

    def definitions(self, path: str) -> dict[str, Defined]:
        """By key."""
        if path not in self._definitions:
            self.load_definitions([path])
        return self._definitions[path]

    def definitions_where(self, condition: str) -> list[Defined]:
        sql = f"select {', '.join(Defined._fields)} from stored_symbols where {condition}"
        return sorted(Defined(*row) for row in self.rows(sql))

    def parent(self, inner: Defined) -> Defined | None:
        return self.definitions(inner.path).get(inner.parent)

    def owner(self, path: str, line: int) -> Defined | None:
        """The innermost definition at a line. A field that a method assigns is part of it."""
        around = [x for x in self.definitions(path).values() if x.start_line <= line <= x.end_line]
        scopes = [each for each in around if each.is_function or each.is_class]
        scope = max(scopes, key=lambda each: (each.start_line, len(each.key)), default=None)
        if scope and scope.is_function:
            return scope
        return next((each for each in around if each.parent == (scope.key if scope else "")), scope)

    def mentions_where(self, condition: str) -> list[Mention]:
        sql = f"select {', '.join(Mention._fields)} from stored_refs where {condition}"
        return [Mention(*row) for row in self.rows(f"{sql} order by path, line, name, kind")]

    @cached_property
    def importers(self) -> dict[str, list[tuple[str, str, int]]]:
        """For each file, the path, owner and line of each import of it or of a name in it."""
        found = defaultdict(list)
        for target, path, owner, line in self.rows(
            """select target_path, path, owner, min(line) from stored_refs
               where kind = 'import' and target_path != path group by all"""
        ):
            found[target].append((path, owner, line))
        return {target: sorted(found[target]) for target in sorted(found)}

    def files_below(self, folder: str) -> list[str]:
        if not folder:
            return self._paths
        # "0" follows "/", so the paths below a folder are one run of the sorted list.
        first, end = (bisect_left(self._paths, folder + each) for each in "/0")
        return self._paths[first:end]

    @cached_property
    def _paths(self) -> list[str]:
        return list(self.roles)

    def _to_load(self, paths: Iterable[str], loaded: Collection[str]) -> list[str]:
        missing = {path for path in paths if path not in loaded}
        if missing and len(self.roles) <= _FEW_FILES:
            missing |= {path for path in self.roles if path not in loaded}
        return sorted(missing)


def folders_of(path: str) -> list[str]:
    """The nearest first, and the root, which is "", last."""
    folders = []
    while path:
        path = path.rpartition("/")[0]
        folders.append(path)
    return folders
