"""Brings a stored wiki up to the graph, making again only the pages whose inputs have changed."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from hashlib import blake2b
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from warehouse.context.reading import Reading
from warehouse.graph.queries.graph import Graph
from warehouse.language_model import LanguageModel, ModelError
from warehouse.settings.model import ModelSettings
from warehouse.store.snapshot import Snapshot, read
from warehouse.store.source import SourceStore
from warehouse.wiki.dependencies import dependencies_page
from warehouse.wiki.documents import own_documents
from warehouse.wiki.frameworks import models_in, models_page, routes_in, routes_page, variables_in
from warehouse.wiki.model import PageKind, WikiPage, WikiSection
from warehouse.wiki.module_page import module_inputs, module_page
from warehouse.wiki.overview_page import overview_inputs, overview_page
from warehouse.wiki.saying import filled
from warehouse.wiki.stored import (
    WIKI_VERSION,
    StoredPage,
    StoredWiki,
    Summary,
    load_wiki,
    save_wiki,
)
from warehouse.wiki.survey import Survey
from warehouse.wiki.wording import rechecked, word_module
from warehouse.workspace import Workspace


class Refreshed(msgspec.Struct, frozen=True):
    repo: str
    pages: int
    redone: list[str]  # Slugs.
    removed: list[str]
    worded: list[str]
    notes: list[str]


class _Plan(NamedTuple):
    slug: str
    kind: PageKind
    title: str
    inputs: object
    make: Callable[[], list[WikiSection]]
    key_definitions: tuple[tuple[str, str], ...] = ()


def is_wiki_behind(workspace: Workspace, repo: str) -> bool:
    if not (manifest := SourceStore(workspace, repo).published()):
        return False
    wiki = load_wiki(workspace, repo)
    if not wiki or not wiki.is_of(manifest):
        return True
    return workspace.settings().model is not None and wiki.worded_for != wiki.graph


def refresh_wiki(workspace: Workspace, repo: str, model: LanguageModel | None = None) -> Refreshed:
    """A model that fails costs only its summaries, and the result says so."""
    workspace.settings().repo(repo)
    return read(workspace, [repo], lambda snapshot: _refresh(Graph(snapshot, [repo]), repo, model))


def current_wiki(graph: Graph, repo: str) -> StoredWiki:
    """For a reader: the wiki of `graph`, even if no sync has made it. No model is asked."""
    workspace, manifest = graph.snapshot.workspace, graph.snapshot.manifests[repo]
    if (old := load_wiki(workspace, repo)) and old.is_of(manifest):
        return old
    wiki = _rebuilt(graph, repo, old)
    with suppress(OSError):  # A read-only disk.
        _save(graph, repo, wiki, unless_stored=True)
    return wiki


def _refresh(graph: Graph, repo: str, model: LanguageModel | None) -> Refreshed:
    old = load_wiki(graph.snapshot.workspace, repo)
    is_current = old and old.is_of(graph.snapshot.manifests[repo])
    wiki = old if old and is_current else _rebuilt(graph, repo, old)
    worded: dict[str, Summary] = {}
    notes = []
    if model:
        try:
            for slug, summary in _new_summaries(graph, repo, wiki, model):
                worded[slug] = summary
        except ModelError as error:
            notes.append(f"some modules were not summarised: {error}")
        wiki = replace(wiki, summaries=wiki.summaries | worded, worded_for=wiki.graph)
    if wiki is not old and not _save(graph, repo, wiki) and worded:
        # A sync overtook the model. Its words are carried over, and checked against the new code.
        newest = Graph(Snapshot.newest(graph.snapshot.workspace, [repo]), [repo])
        _save(newest, repo, _rebuilt(newest, repo, wiki))
    before = old.pages if old else {}
    redone = [slug for slug, page in wiki.pages.items() if page is not before.get(slug)]
    removed = [slug for slug in before if slug not in wiki.pages]
    return Refreshed(repo, len(wiki.pages), redone, removed, [*worded], notes)


def _save(graph: Graph, repo: str, wiki: StoredWiki, *, unless_stored: bool = False) -> bool:
    """Not if the source has moved on or gone meanwhile."""
    workspace = graph.snapshot.workspace
    with workspace.lock(f"_wiki.{repo}"):
        manifest = SourceStore(workspace, repo).published()
        stored = load_wiki(workspace, repo) if unless_stored else None
        if manifest and wiki.is_of(manifest) and not (stored and stored.is_of(manifest)):
            save_wiki(workspace, repo, wiki)
            return True
    return False


def _rebuilt(graph: Graph, repo: str, old: StoredWiki | None) -> StoredWiki:
    survey, pages = Survey(graph, repo), {}
    for plan in _plans(survey):
        encoded = msgspec.json.encode((WIKI_VERSION, plan.inputs))
        inputs = blake2b(encoded, digest_size=16).hexdigest()
        if old and plan.slug in old.pages and old.pages[plan.slug].inputs == inputs:
            pages[plan.slug] = old.pages[plan.slug]
        elif sections := filled(plan.make()):
            page = WikiPage(
                repo=repo, slug=plan.slug, kind=plan.kind, title=plan.title, sections=sections
            )
            pages[plan.slug] = StoredPage(inputs, page, [*plan.key_definitions])
    reading = Reading(graph, repo, ())
    summaries = {slug: x for slug, x in (old.summaries if old else {}).items() if slug in pages}
    reading.load(z.path for x in summaries.values() for y in x.claims for z in y.grounds)
    return StoredWiki(
        graph=graph.snapshot.manifests[repo].version,
        built_at=datetime.now(UTC),
        pages=pages,
        home={path: folder.slug for path, folder in survey.home.items()},
        documents=own_documents(survey),
        summaries={
            slug: replace(summary, claims=[rechecked(reading, each) for each in summary.claims])
            for slug, summary in summaries.items()
        },
    )


def _plans(survey: Survey) -> Iterator[_Plan]:
    """A page is made from its inputs alone, so the same inputs give the same page."""
    repo, uses = survey.repo, survey.uses
    routes, models, variables = routes_in(survey), models_in(survey), variables_in(survey)
    modules = list(module_inputs(survey, routes, models, variables))
    whole = overview_inputs(survey, modules, routes, models, variables)
    yield _Plan("overview", "overview", repo, whole, partial(overview_page, repo, whole))
    make = partial(dependencies_page, repo, uses)
    yield _Plan("dependencies", "dependencies", "Dependencies", uses, make)
    yield _Plan("routes", "routes", "Routes", routes, partial(routes_page, repo, routes))
    yield _Plan("models", "models", "Models", models, partial(models_page, repo, models))
    for each in modules:
        make = partial(module_page, repo, each, survey.comments)
        keys = tuple((x.path, x.key) for x in each.definitions)
        yield _Plan(each.folder.slug, "module", each.folder.name, each, make, keys)


def _new_summaries(
    graph: Graph, repo: str, wiki: StoredWiki, model: LanguageModel
) -> Iterator[tuple[str, Summary]]:
    def is_wanted(slug: str, page: StoredPage) -> bool:
        if not (old := wiki.summaries.get(slug)):
            return True
        is_sound = old.claims and not any(each.changed for each in old.claims)
        return not is_sound and old.inputs != page.inputs

    settings = graph.snapshot.workspace.settings().model or ModelSettings(name="given")
    reading = Reading(graph, repo, ())
    wanted = [x for x in wiki.pages.items() if x[1].key_definitions and is_wanted(*x)]
    for slug, page in wanted:
        claims = word_module(model, settings, reading, page.page.title, page.key_definitions)
        yield slug, Summary(page.inputs, claims)
