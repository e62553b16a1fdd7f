"""One version of the code, opened for the linker: a repository, or one beside its dependant."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from tree_sitter import Node

from warehouse.graph.facts import Facts
from warehouse.graph.languages import language_of
from warehouse.graph.linking import generics, members
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import File, Project, Symbol
from warehouse.graph.linking.values import Object
from warehouse.graph.syntax import parser_for
from warehouse.repos.stored import StoredRepo
from warehouse.store.snapshot import Snapshot, literals
from warehouse.store.source import SourceStore


class Codebase:
    """Each repository lies in a folder of its own, so that imports resolve as in a monorepo."""

    def __init__(self, snapshot: Snapshot, folders: Mapping[str, str]) -> None:
        self._snapshot, self._folders = snapshot, folders
        self._trees: dict[str, Node] = {}
        self._texts: dict[str, str] = {}
        self._rows: dict[tuple[str, ...], list[tuple[Any, ...]]] = {}

    @cached_property
    def linker(self) -> Linker:
        packages = {}
        for path, package in self.rows("modules", "package", "package <> ''"):
            if any(self._folders.values()) and (language := language_of(path)):
                package = language.rules().package_of(path, self._facts(path))
            packages[path] = package
        return Linker(Project(self._blobs, packages, self._facts, self.text))

    def origin(self, path: str) -> tuple[str, str]:
        """The repository that a path is in, and its path there."""
        folders = self._folders.items()
        return next((repo, path[len(top) :]) for repo, top in folders if path.startswith(top))

    def file(self, repo: str, path: str) -> File | None:
        return self.linker.project.file(self._folders[repo] + path)

    def rows(self, table: str, columns: str, condition: str = "true") -> list[tuple[Any, ...]]:
        """Each starts with its path."""
        key = table, columns, condition
        if key not in self._rows:
            rows = self._snapshot.rows(
                f"""select distinct source, path, {columns} from stored_{table}
                    where source in ({literals(self._folders)}) and ({condition}) order by all"""
            )
            self._rows[key] = [(self._folders[repo] + path, *rest) for repo, path, *rest in rows]
        return self._rows[key]

    def text(self, path: str) -> str:
        if path not in self._texts:
            repo, own = self.origin(path)
            self._texts[path] = self._stored[repo].text(own)
        return self._texts[path]

    def tree(self, file: File) -> Node:
        if file.path not in self._trees:
            language = language_of(file.path)
            assert language
            source = self.text(file.path).encode()
            self._trees[file.path] = parser_for(language.grammar).parse(source).root_node
        return self._trees[file.path]

    def source(self, symbol: Symbol) -> str:
        definition = symbol.definition
        whole = self.text(symbol.file.path).encode()
        return whole[definition.start_byte : definition.end_byte].decode(errors="ignore")

    def node(self, symbol: Symbol) -> Node:
        root, definition = self.tree(symbol.file), symbol.definition
        return root.descendant_for_byte_range(definition.start_byte, definition.end_byte) or root

    @cached_property
    def roles(self) -> dict[str, str]:
        return dict(self.rows("files", "role"))

    @cached_property
    def unread(self) -> list[str]:
        """The files that may define more than the graph knows."""
        tables = "skipped_files", "partial_files"
        return [path for table in tables for path, _ in self.rows(table, "reason")]

    def descendants(self, ancestor: Symbol) -> list[Object]:
        return self._descendants.get(ancestor, [])

    def namesakes(self, name: str) -> Iterator[Symbol]:
        for path, key in self.rows("symbols", "key", f"name = {literals([name])}"):
            if (file := self.linker.project.file(path)) and (symbol := file.symbol(key)):
                yield symbol

    def is_assigned(self, name: str, user: File, key: str = "") -> bool:
        """Whether `x.name = …` may have put something there, or replaced the definition `key`."""
        keys = literals([key])
        condition = f"""kind = 'write' and name = {literals([name])}
                        and (target_path is null or target_key = {keys})"""
        paths = (path for path, _ in self.rows("refs", "name", condition))
        return any(path == user.path or self.roles[path] != "test" for path in paths)

    @cached_property
    def _descendants(self) -> dict[Symbol, list[Object]]:
        found = defaultdict(list)
        for path in {path for path, _ in self.rows("refs", "kind", "kind = 'inherit'")}:
            file = self.linker.project.file(path)
            for each in file.facts.definitions if file else ():
                if each.bases and file and (symbol := file.symbol(each.key)):
                    instance = generics.own_instance(self.linker, symbol)
                    for ancestor in members.ancestry(self.linker, instance)[1:]:
                        if type(ancestor) is Object:
                            found[ancestor.symbol].append(instance)
        return found

    @cached_property
    def _stored(self) -> dict[str, StoredRepo]:
        workspace, manifests = self._snapshot.workspace, self._snapshot.manifests
        return {
            repo: StoredRepo(SourceStore(workspace, repo).data_dir, manifests[repo].tables)
            for repo in self._folders
        }

    @cached_property
    def _blobs(self) -> dict[str, str]:
        # A dependant, which is named last, cannot import the other's tests or its copies of others.
        *publishers, _ = self._folders
        hidden = f"source in ({literals(publishers or [''])}) and role in ('test', 'vendored')"
        return dict(self.rows("files", "blob", f"not ({hidden})"))

    def _facts(self, path: str) -> Facts:
        repo, own = self.origin(path)
        return self._stored[repo].facts(own, self._blobs[path]) if path in self._blobs else Facts()
