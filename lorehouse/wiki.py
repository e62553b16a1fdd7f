"""A repository's wiki, as of its indexed commit. `visible` is all that the reader may see."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from connectors.git.command import GitError
from lorehouse.graphs import Version, query_graph
from lorehouse.memory.evidence import judging
from lorehouse.memory.place import Place
from lorehouse.memory.storage import notebook_of
from lorehouse.memory.trees import History
from warehouse.errors import InputError, LorehouseError
from warehouse.graph.queries.graph import Graph
from warehouse.memory.conflicts import rivals_of
from warehouse.memory.overviews import judge_overview
from warehouse.memory.recall import Recalled, is_vouched_for, recalled, recalled_overview
from warehouse.wiki.documents import Earlier
from warehouse.wiki.exporting import Exported, export_pages
from warehouse.wiki.model import PageEntry, WikiIndex, WikiPage
from warehouse.wiki.refreshing import Refreshed, refresh_wiki
from warehouse.wiki.showing import Wiki

T = TypeVar("T")


class UnknownPageError(InputError):
    """The wiki has no such page."""


def wiki_index(place: Place, visible: Sequence[str] | None = None) -> WikiIndex:
    def index(wiki: Wiki, notes: list[str]) -> WikiIndex:
        pages = [_entry(wiki.page(slug)) for slug in wiki.slugs]
        built_at = wiki.stored.built_at
        return WikiIndex(
            repo=place.repo, commit=wiki.commit, built_at=built_at, pages=pages, notes=notes
        )

    return _reading(place, visible, index)


def wiki_page(place: Place, slug: str, visible: Sequence[str] | None = None) -> WikiPage:
    """A module's folder, or one of its files, does for its slug."""

    def page(wiki: Wiki, notes: list[str]) -> WikiPage:
        found = wiki.page(_slug_for(wiki, slug))
        return replace(found, notes=tuple(notes))

    return _reading(place, visible, page)


def export_wiki(place: Place, folder: Path) -> Exported:
    pages, notes = _reading(place, None, lambda wiki, x: ([*map(wiki.page, wiki.slugs)], x))
    return replace(export_pages(place.repo, pages, folder), notes=notes)


def update_wiki(place: Place) -> Refreshed:
    """With the configured model, if there is one."""
    from lorehouse.asking import language_model

    settings = place.workspace.settings().model
    return refresh_wiki(place.workspace, place.repo, language_model(settings) if settings else None)


def _reading(
    place: Place, visible: Sequence[str] | None, question: Callable[[Wiki, list[str]], T]
) -> T:
    if visible is not None and place.repo not in visible:
        raise InputError(f"no source is named {place.repo!r}")
    indexed = Place(place.workspace, place.repo)

    def answer(graph: Graph) -> T:
        notes, memories = [*graph.notes], []
        try:
            memories = _memories(indexed)
        except LorehouseError:  # Its message may name what the reader cannot see.
            notes.append("memory could not be read, and is left out: `lorehouse doctor` says why")
        return question(Wiki(graph, place.repo, memories, _earlier(indexed, notes)), notes)

    return query_graph(place.workspace, Version([place.repo], visible=visible), answer)


def _memories(place: Place) -> list[Recalled]:
    """Those that the team keeps and agrees on, the newest first."""
    notebook = notebook_of(place)
    kept, overviews = [*filter(is_vouched_for, notebook.facts())], notebook.overviews()
    if not kept and not overviews:
        return []
    withheld = rivals_of(notebook, kept)
    kept.sort(key=lambda each: (-each.created_at.timestamp(), each.id))
    with judging(place, notebook) as judge:
        facts = judge.facts([each for each in kept if each.id not in withheld])
        folders = [recalled_overview(place.repo, judge_overview(judge, x)) for x in overviews]
    described = [each for each in folders if each.text.strip()]
    return [*described, *(recalled(place.repo, each, None) for each in facts)]


def _earlier(place: Place, notes: list[str]) -> Earlier:
    history = History(place)

    @cache
    def text_at(revision: str, path: str) -> str | None:
        try:
            content = history.repository.read("cat-file", "blob", f"{revision}:{path}")
        except GitError:
            note = "git lacks some old code, so not every document was checked against it"
            if not revision.endswith("^") and note not in notes:  # A new file has no earlier text.
                notes.append(note)
            return None
        return content.decode(errors="replace")

    return text_at


def _slug_for(wiki: Wiki, wanted: str) -> str:
    titles = {each.page.title.rstrip("/"): slug for slug, each in wiki.stored.pages.items()}
    known = wiki.stored.home | titles | {slug: slug for slug in wiki.slugs}
    if slug := known.get(wanted.rstrip("/").removeprefix("./")):
        return slug
    near = get_close_matches(wanted[:200], [*wiki.slugs, *titles], 1)
    hint = f"did you mean {near[0]!r}?" if near else "`lorehouse wiki` lists them"
    raise UnknownPageError(f"the wiki has no page {wanted[:200]!r}; {hint}")


def _entry(page: WikiPage) -> PageEntry:
    labels = [each.label for each in page.statements()]
    return PageEntry(
        slug=page.slug,
        kind=page.kind,
        title=page.title,
        statements=len(labels),
        needs_review=labels.count("Needs review"),
    )
