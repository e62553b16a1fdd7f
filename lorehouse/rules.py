"""Checks a repository against the rules that its team keeps in it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from connectors.git.repository import Repository
from connectors.git.working_tree import WorkingTree
from connectors.repos import origin_of
from lorehouse.graphs import query_graph, version_of
from lorehouse.memory.place import Place
from warehouse.errors import InputError
from warehouse.graph.queries.graph import Graph
from warehouse.rules.checking import check
from warehouse.rules.kinds import RULES_FILE, Rule
from warehouse.rules.parsing import parse_rules
from warehouse.rules.results import Backing, RuleReport
from warehouse.rules.texts import UnreadableError, text_of
from warehouse.search.headings import headings_of

if TYPE_CHECKING:
    from warehouse.repos.tree import Tree

T = TypeVar("T")

_IN_FILE = re.compile(r"(?P<path>.+?)(?:#(?P<part>.+)|:(?:\d+-)?(?P<line>\d+))?")


def check_rules(place: Place, *, visible: Sequence[str] | None = None) -> RuleReport:
    """`visible` is all that the asker may see; None is every source."""

    def report(graph: Graph) -> RuleReport:
        rules = rules_at(place, graph)
        checked = check(graph, place.repo, rules or (), _Sources(place, graph).backing_of)
        return RuleReport(place.repo, None if rules is None else RULES_FILE, checked, graph.notes)

    return query_place(place, visible, report)


def query_place(place: Place, visible: Sequence[str] | None, question: Callable[[Graph], T]) -> T:
    """In a checkout, of the files on disk."""
    if visible is not None and place.repo not in visible:
        raise InputError(f"no source is named {place.repo!r}")
    version = version_of(place, visible)
    if checkout := place.checkout:
        # A clean checkout is a commit, which has permalinks and may need no overlay.
        head = (
            sorted(Repository(checkout.root).tree(checkout.head).entries())
            if checkout.head
            else None
        )
        is_clean = WorkingTree(checkout).entries() == head
        version = replace(
            version, revision=checkout.head if is_clean else None, working_tree=not is_clean
        )
    return query_graph(place.workspace, version, question)


def rules_at(place: Place, graph: Graph) -> list[Rule] | None:
    """Those of the version that `graph` is of. None if it has no rules file."""
    text = _Sources(place, graph).text_of(place.repo, RULES_FILE)
    return None if text is None else parse_rules(text)


class _Sources:
    def __init__(self, place: Place, graph: Graph) -> None:
        self._place, self._graph = place, graph

    def backing_of(self, source: str) -> Backing:
        prefix, colon, rest = source.strip().partition(":")
        if prefix in ("http", "https"):
            return self._link(source)
        if colon and prefix == "memory":
            return self._memory(source, rest.strip())
        if not colon or re.fullmatch(r"[\d-]+", rest) or "#" in prefix:
            return self._file(source, self._place.repo, source.strip())
        if prefix in self._graph.snapshot.manifests:
            return self._file(source, prefix, rest)
        # Whether hidden or absent, the reply is the same.
        return Backing(source, "unchecked", f"no source named {prefix!r} can be read here")

    def text_of(self, source: str, path: str) -> str | None:
        is_own = source == self._place.repo
        return text_of(self._graph.snapshot, source, path, (lambda: self._tree) if is_own else None)

    @cached_property
    def _tree(self) -> "Tree | None":
        workspace, repo = self._place.workspace, self._place.repo
        if self._place.checkout:
            return WorkingTree(self._place.checkout)
        commit = self._graph.snapshot.manifests[repo].commit
        origin = origin_of(workspace, repo, workspace.settings().repo(repo))
        return origin.repository.tree(commit) if commit else None

    def _file(self, written: str, source: str, place: str) -> Backing:
        if not (parts := _IN_FILE.fullmatch(place)):
            return Backing(written, "gone", "it names no file")
        path = parts["path"].removeprefix("./")
        try:
            text = self.text_of(source, path)
        except UnreadableError:  # Such as a PDF: it is there, though not as text.
            return Backing(written, "present")
        if text is None:
            return Backing(written, "gone", f"{source} has no file {path}")
        lines = text.rstrip("\n").split("\n")
        line = int(parts["line"] or 1)
        if parts["part"]:
            line = self._line_of(source, path, lines, parts["part"])
        if not 0 < line <= len(lines):
            missing = f"heading or symbol {parts['part']!r}" if parts["part"] else f"line {line}"
            return Backing(written, "gone", f"{path} has no {missing}")
        is_repo = source in self._graph.snapshot.repos
        return Backing(
            written, "present", url=self._graph.url(source, path, line) if is_repo else None
        )

    def _line_of(self, source: str, path: str, lines: list[str], part: str) -> int:
        """Of a heading, written out or as a link has it, or of a symbol. 0 if there is neither."""
        headings = (x.line for x in headings_of(path, lines) if _slug(x.title) == _slug(part))
        symbols = self._graph.symbols_in(source, path)
        return next(headings, 0) or next((x.line for x in symbols if x.qualified_name == part), 0)

    def _link(self, url: str) -> Backing:
        if self._graph.snapshot.rows("select 1 from stored_documents where url = ?", [url]):
            return Backing(url, "present", url=url)
        return Backing(url, "unchecked", "links are not fetched", url)

    def _memory(self, written: str, fact_id: str) -> Backing:
        from lorehouse.memory.evidence import judge
        from lorehouse.memory.storage import notebook_of

        notebook = notebook_of(self._place)
        try:
            fact = notebook.fact(fact_id)
        except InputError as error:
            return Backing(written, "gone", str(error))
        if fact.status == "rejected":
            return Backing(written, "gone", f"the fact {fact.id} was rejected")
        [judged] = judge(self._place, notebook, [fact])
        if judged.state == "fresh":
            return Backing(written, "present", fact.text)
        detail = f"the code under the fact {fact.id} has changed: {judged.reason}"
        return Backing(written, "stale" if judged.state == "stale" else "gone", detail)


def _slug(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())
