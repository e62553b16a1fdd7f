"""One repository of a graph, as text that items can be cut from."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from warehouse.context.items import Item, Section
from warehouse.graph.queries.graph import Graph, Symbol
from warehouse.graph.queries.routes import Route, routes_where
from warehouse.search.signals import Term
from warehouse.search.words import stems
from warehouse.store.snapshot import literals
from warehouse.text.wording import short_line

_MOST_SIGNATURE = 200
_MOST_DOC = 100


class Reading:
    def __init__(self, graph: Graph, repo: str, terms: Sequence[Term]) -> None:
        self.graph, self.repo, self.terms = graph, repo, terms
        self.scope = f"source = {literals([repo])}"
        self._lines: dict[str, list[str]] = {}
        self._symbols: dict[str, list[Symbol]] = {}

    @cached_property
    def roles(self) -> dict[str, str]:
        """By path."""
        sql = f"select path, role from stored_files where {self.scope} order by path"
        return dict(self.graph.snapshot.rows(sql))

    @cached_property
    def routes(self) -> list[Route]:
        found = routes_where(self.graph, f"repo = {literals([self.repo])}")
        return [each for each in found if self.roles.get(each.path) != "test"]

    def load(self, paths: Iterable[str]) -> None:
        """Many files cost little more than one."""
        if new := set(paths) - self._lines.keys():
            among = f"{self.scope} and path in ({literals(new)})"
            texts = dict(
                self.graph.snapshot.rows(f"select path, text from stored_files where {among}")
            )
            self._lines |= {path: texts.get(path, "").split("\n") for path in new}
            self._symbols |= {path: [] for path in new}
            for symbol in self.graph.symbols_where(among):
                self._symbols[symbol.path].append(symbol)

    def lines(self, path: str) -> list[str]:
        self.load([path])
        return self._lines[path]

    def symbols(self, path: str) -> list[Symbol]:
        self.load([path])
        return self._symbols[path]

    def coverage(self, text: str) -> float:
        """The share of the task's words, by weight, that `text` has."""
        present = set(stems(text))
        held = sum(
            term.weight
            for term in self.terms
            if any(map(present.issuperset, term.spellings or [term.word.stems]))
        )
        return held and held / sum(term.weight for term in self.terms)

    def passage(self, section: Section, path: str, first: int, last: int, title: str) -> Item:
        is_prose = self.roles.get(path) in ("docs", "changelog")
        text = "\n".join(self.lines(path)[first - 1 : last]).rstrip()
        last = first + text.count("\n")
        return Item(
            section=section,
            source=self.repo,
            path=path,
            start_line=first,
            end_line=last,
            title=title,
            text=text,
            form="quote" if is_prose else "code",
            url=self.graph.url(self.repo, path, first, last),
        )

    def body(self, section: Section, symbol: Symbol, remark: str = "") -> Item:
        title = symbol.qualified_name + f" ({remark})" * bool(remark)
        return self.passage(section, symbol.path, symbol.start_line, symbol.end_line, title)

    def signature(self, section: Section, symbol: Symbol, remark: str = "") -> Item:
        signature = short_line(symbol.signature, _MOST_SIGNATURE)
        doc = short_line(first_sentence(symbol.doc), _MOST_DOC)
        return Item(
            section=section,
            source=symbol.repo,
            path=symbol.path,
            start_line=symbol.start_line,
            end_line=symbol.end_line,
            title=symbol.qualified_name + f" ({remark})" * bool(remark),
            text=" ".join(filter(None, (signature and f"`{signature}`", doc))),
            url=symbol.url,
        )

    def remark(self, section: Section, path: str, line: int, title: str, text: str = "") -> Item:
        url = self.graph.url(self.repo, path, line)
        return Item(
            section=section, source=self.repo, path=path, start_line=line, end_line=line,
            title=title, text=text, url=url,
        )  # fmt: skip


def first_sentence(text: str) -> str:
    sentence, stop, _ = " ".join(text.strip().partition("\n\n")[0].split()).partition(". ")
    return sentence + stop.strip()
