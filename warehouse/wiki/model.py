"""A wiki page as data. Every text is plain, and may be anyone's: whoever shows it escapes it."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal

import msgspec

Label = Literal["Verified", "Inferred", "Needs review"]
PageKind = Literal["overview", "dependencies", "routes", "models", "knowledge", "module"]


class Span(msgspec.Struct, frozen=True):
    """A run of a statement's text."""

    text: str
    is_code: bool = False
    page: str | None = None  # The slug of a page of the same wiki that it links to.
    symbol: str | None = None  # The id of the symbol that it names.


class Cited(msgspec.Struct, frozen=True):
    """What a statement rests on: lines, a file, or a folder with its slash."""

    source: str
    path: str
    line: int | None = None
    url: str | None = None
    memory: str | None = None  # The id of a fact.


class Statement(msgspec.Struct, frozen=True):
    spans: tuple[Span, ...]
    label: Label
    sources: tuple[Cited, ...]  # Never empty.
    why: str = ""  # What it was inferred from, or what has changed.
    details: tuple["Statement", ...] = ()  # Shown beneath it, such as a definition's docstring.

    @property
    def text(self) -> str:
        return "".join(each.text for each in self.spans)


class DiagramNode(msgspec.Struct, frozen=True):
    name: str  # Unique in its diagram.
    page: str | None = None
    is_focus: bool = False


class DiagramEdge(msgspec.Struct, frozen=True):
    origin: str  # A node's name.
    target: str
    text: str = ""


class Diagram(msgspec.Struct, frozen=True):
    caption: Statement
    nodes: tuple[DiagramNode, ...]
    edges: tuple[DiagramEdge, ...]


class WikiSection(msgspec.Struct, frozen=True):
    title: str  # "" for a page's opening.
    statements: tuple[Statement, ...] = ()  # The most important first.
    diagram: Diagram | None = None
    left_out: int = 0  # How many more statements there would be.


class WikiPage(msgspec.Struct, frozen=True, kw_only=True):
    repo: str
    slug: str  # Such as "overview" or "modules/src-shop". Safe in a URL and as a file's name.
    kind: PageKind
    title: str
    sections: tuple[WikiSection, ...]
    commit: str | None = None
    notes: tuple[str, ...] = ()

    def statements(self) -> Iterator[Statement]:
        for section in self.sections:
            if section.diagram:
                yield section.diagram.caption
            for each in section.statements:
                yield from (each, *each.details)


class PageEntry(msgspec.Struct, frozen=True, kw_only=True):
    slug: str
    kind: PageKind
    title: str
    statements: int
    needs_review: int


class WikiIndex(msgspec.Struct, frozen=True, kw_only=True):
    repo: str
    commit: str | None
    built_at: datetime
    pages: list[PageEntry]  # In reading order.
    notes: list[str]
