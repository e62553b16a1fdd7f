"""What checking any rule needs: the code that it binds, and a place for findings."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple

from warehouse.errors import InputError
from warehouse.graph.facts import FUNCTION_KINDS
from warehouse.graph.languages import language_of
from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import Graph, Symbol
from warehouse.graph.queries.guards import Guard
from warehouse.graph.queries.lookup import is_ambiguous
from warehouse.graph.queries.routes import Route, routes_where
from warehouse.rules.kinds import Rule
from warehouse.rules.patterns import CodeSet
from warehouse.rules.results import Violation
from warehouse.store.snapshot import literals

ONLY_POSSIBLE = "only a possible edge leads there"
_MOST_NAMED = 3


class Codebase:
    """One repository of a graph, read once for all rules."""

    def __init__(self, graph: Graph, repo: str) -> None:
        self.graph, self.repo = graph, repo
        self.scope = f"source = {literals([repo])}"

    @cached_property
    def kinds(self) -> dict[Node, str]:
        """Of each definition, and of each file of code."""
        rows = self.graph.snapshot.rows(
            f"""select path, key, kind from stored_symbols where {self.scope}
                union all select path, '', 'file' from stored_files where {self.scope}"""
        )
        return {Node(self.repo, path, key): kind for path, key, kind in rows if language_of(path)}

    @cached_property
    def routes(self) -> list[Route]:
        return routes_where(self.graph, f"repo = {literals([self.repo])}")

    @cached_property
    def unread(self) -> list[str]:
        """Code that the graph lacks, wholly or in part."""
        rows = self.graph.snapshot.rows(f"select path from problems where {self.scope} order by 1")
        return [path for (path,) in rows if language_of(path)]


class _Finding(NamedTuple):
    path: str
    line: int
    key: str
    about: str
    message: str
    doubt: str | None


class Inquiry:
    def __init__(self, codebase: Codebase, rule: Rule) -> None:
        self.codebase, self.graph = codebase, codebase.graph
        self.checked = 0
        self.problems: list[str] = []
        self.notes: list[str] = []
        self._rule = rule
        self._findings: dict[tuple[object, ...], _Finding] = {}

    @cached_property
    def _exceptions(self) -> CodeSet:
        found = CodeSet(self._rule.exceptions)
        for pattern in found.patterns:
            if not any(pattern.has(*node[1:]) for node in self.codebase.kinds):
                self.notes.append(f"the exception {pattern.text!r} matches nothing")
        return found

    def binds_file(self, path: str) -> bool:
        return self._rule.tests or (self.codebase.repo, path) not in self.graph.test_files

    def binds(self, node: Node) -> bool:
        is_ours = node.repo == self.codebase.repo
        return is_ours and self.binds_file(node.path) and not self._exceptions.has(*node[1:])

    def matching(self, patterns: Sequence[str], among: Iterable[Node] | None = None) -> set[Node]:
        """Each pattern must match something."""
        nodes = list(self.codebase.kinds if among is None else among)
        found: set[Node] = set()
        for pattern in CodeSet(patterns).patterns:
            matched = {node for node in nodes if pattern.has(node.path, node.key)}
            if not matched:
                what = "code" if among is None else "function"
                self.problems.append(f"{pattern.text!r} matches no {what}")
            found |= matched
        return found

    def bound(self, patterns: Sequence[str], among: Iterable[Node] | None = None) -> set[Node]:
        matched = self.matching(patterns, among)
        found = set(filter(self.binds, matched))
        if matched and not found:
            self.problems.append("all that it matches is excepted, or in tests (see `tests`)")
        self.doubt_unread(filter(CodeSet(patterns).has_file, self.codebase.unread))
        return found

    def functions(self, patterns: Sequence[str]) -> list[Symbol]:
        """Closures are part of the function around them."""
        kinds = self.codebase.kinds
        outer = [
            node
            for node, kind in kinds.items()
            if kind in FUNCTION_KINDS
            and kinds.get(node._replace(key=node.key.rpartition(".")[0])) not in FUNCTION_KINDS
        ]
        return list(self.graph.symbols(sorted(self.bound(patterns, outer))).values())

    def guard(self, name: str) -> Guard:
        guard = Guard(self.graph, name, self.codebase.routes)
        require_one(name, guard.symbols)
        return guard

    def doubt_unread(self, paths: Iterable[str]) -> None:
        for path in paths:
            if self.binds(node := Node(self.codebase.repo, path, "")):
                doubt = "see `lorehouse status`"
                self.report(node, 1, "unread", "the file was skipped or only partly parsed", doubt)

    def report(
        self, at: Node, line: int, about: str, message: str, doubt: str | None = None
    ) -> None:
        """`about` tells findings in one symbol apart, and holds no line number."""
        place = (at, line, about)
        if place not in self._findings or not doubt:
            self._findings[place] = _Finding(at.path, line, at.key, about, message, doubt)

    def violations(self) -> list[Violation]:
        repeats: Counter[tuple[str, ...]] = Counter()
        found = []
        for path, line, key, about, message, doubt in sorted(
            self._findings.values(), key=lambda each: each[:4]
        ):
            identity = (self._rule.name, path, key, about)
            repeats[identity] += 1
            digest = blake2b(repr((identity, repeats[identity])).encode(), digest_size=6)
            found.append(
                Violation(
                    id=digest.hexdigest(),
                    path=path,
                    line=line,
                    symbol=key,
                    message=message,
                    doubt=doubt,
                    url=self.graph.url(self.codebase.repo, path, line),
                )
            )
        return found


def require_one(name: str, found: list[Symbol]) -> None:
    if is_ambiguous(found):
        options = ", ".join(f"{each.path}#{each.key}" for each in found[:_MOST_NAMED])
        raise InputError(f"{name!r} is ambiguous: write one of {options}")
