"""Joins stored pages to what depends on the reader and the moment.

Memories, other sources' documents and other repositories are never stored in a page, so a reader
gets only those that are in their snapshot.
"""

import re
from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from warehouse.context.summary import repo_links
from warehouse.graph.queries.graph import Graph
from warehouse.memory.recall import Recalled
from warehouse.text.wording import counted
from warehouse.wiki.documents import Ageing, Earlier, Link, by_document, other_documents
from warehouse.wiki.model import Cited, Statement, WikiPage, WikiSection
from warehouse.wiki.refreshing import current_wiki
from warehouse.wiki.saying import code, filled, label_for, prose, section, spans, verified
from warehouse.wiki.wording import claim_statement

KNOWLEDGE = "knowledge"

_MOST_ON_A_PAGE = 6
_MOST_DOCUMENTS, _MOST_MEMORIES = 30, 100
_MOST_CHARACTERS = 600


class Wiki:
    def __init__(
        self, graph: Graph, repo: str, memories: Sequence[Recalled], earlier: Earlier
    ) -> None:
        self.stored = current_wiki(graph, repo)
        self.commit = graph.snapshot.manifests[repo].commit
        self._graph, self._repo, self._memories = graph, repo, memories
        self._ageing = Ageing(graph, repo, earlier)

    @cached_property
    def slugs(self) -> list[str]:
        """In reading order."""
        modules = [slug for slug, x in self.stored.pages.items() if x.page.kind == "module"]
        others = [slug for slug in self.stored.pages if slug not in modules]
        return [*others, *[KNOWLEDGE] * bool(self._memories or self._documents), *modules]

    def page(self, slug: str) -> WikiPage:
        page = self._knowledge() if slug == KNOWLEDGE else self.stored.pages[slug].page
        if page.kind in ("overview", "module"):
            page = replace(page, sections=filled(self._enriched(page)))
        return replace(page, commit=self.commit, sections=tuple(map(self._linked, page.sections)))

    @cached_property
    def _documents(self) -> list[Link]:
        return [*self.stored.documents, *other_documents(self._graph, self._repo, self.stored.home)]

    def _knowledge(self) -> WikiPage:
        stale_first = sorted(self._memories, key=lambda each: each.state == "fresh")
        sections = [
            section("Memories", [*map(self._remembered, stale_first)], _MOST_MEMORIES),
            self._document_section(self._documents, _MOST_DOCUMENTS),
        ]
        title = "Documents and memories"
        return WikiPage(
            repo=self._repo,
            slug=KNOWLEDGE,
            kind="knowledge",
            title=title,
            sections=filled(sections),
        )

    def _enriched(self, page: WikiPage) -> list[WikiSection]:
        """What people wrote goes near the top, since no graph could say it."""
        opening, *rest = page.sections
        ours = [each for each in self._memories if page.slug in self._pages_of(each)]
        summary = self.stored.summaries.get(page.slug)
        lead = [self._remembered(each) for each in ours if each.kind == "overview"][:1]
        lead += [claim_statement(self._repo, each) for each in (summary.claims if summary else ())]
        facts = [self._remembered(each) for each in ours if each.kind != "overview"]
        is_whole = page.kind == "overview"
        documents = [each for each in self._documents if is_whole or each.slug == page.slug]
        return [
            replace(opening, statements=(*lead, *opening.statements)),
            section("What the team knows", facts, _MOST_ON_A_PAGE),
            *rest[:2],
            self._document_section(documents, _MOST_ON_A_PAGE),
            *rest[2:],
            section("Other repositories", self._neighbours() if is_whole else []),
        ]

    def _pages_of(self, memory: Recalled) -> set[str]:
        if memory.kind == "overview" and memory.where:
            return {x for x, y in self.stored.pages.items() if y.page.title == memory.where[0]}
        paths = [self._place(each).path for each in memory.where]
        return {self.stored.home.get(path, "overview") for path in paths} or {"overview"}

    def _place(self, where: str) -> Cited:
        path, mark, key = where.rpartition("#")
        if mark and path in self.stored.home:
            found = (x for x in self._graph.symbols_in(self._repo, path) if x.key == key)
            return Cited(self._repo, path, next((each.line for each in found), None))
        if lines := re.fullmatch(r"(.+):(\d+)(?:-\d+)?", where):
            return Cited(self._repo, lines[1], int(lines[2]))
        return Cited(self._repo, path if mark else where)

    def _remembered(self, memory: Recalled) -> Statement:
        places = [*map(self._place, memory.where[:3])] or [Cited(self._repo, "./")]
        why = f"{memory.kind} by {memory.author}" if memory.author else "the team's overview"
        is_stale = memory.state != "fresh"
        return Statement(
            spans(prose(memory.text, _MOST_CHARACTERS)),
            label_for(is_stale),
            tuple(replace(each, memory=memory.id) for each in places),
            why + f"; {memory.reason or memory.state}" * is_stale,
        )

    def _document_section(self, links: Sequence[Link], most: int) -> WikiSection:
        ranked = by_document(links)
        shown = tuple(map(self._ageing.statement, ranked[:most]))
        return WikiSection("Documents", shown, left_out=len(ranked) - len(shown))

    def _neighbours(self) -> list[Statement]:
        return [
            verified(
                Cited(self._repo if each.direction == "uses" else each.repo, "./"),
                f"It {each.direction} ",
                code(each.repo),
                f", through {counted(each.count, each.through.removesuffix('s'))}.",
            )
            for each in repo_links(self._graph, self._repo)
        ]

    def _linked(self, part: WikiSection) -> WikiSection:
        """Permalinks name the commit, so storing them would make every page change with it."""
        if diagram := part.diagram:
            diagram = replace(diagram, caption=self._with_urls(diagram.caption))
        statements = tuple(map(self._with_urls, part.statements))
        return replace(part, statements=statements, diagram=diagram)

    def _with_urls(self, statement: Statement) -> Statement:
        return replace(
            statement,
            sources=tuple(replace(x, url=self._url(x)) for x in statement.sources),
            details=tuple(map(self._with_urls, statement.details)),
        )

    def _url(self, cited: Cited) -> str | None:
        if cited.source != self._repo:
            return cited.url if (cited.url or "").startswith(("https://", "http://")) else None
        url = self._graph.url(self._repo, cited.path.removeprefix("./"), cited.line or 1)
        if url and cited.path.endswith("/"):
            url = url.replace(f"/blob/{self.commit}/", f"/tree/{self.commit}/")
        return url if cited.line or not url else url.rpartition("#")[0]
