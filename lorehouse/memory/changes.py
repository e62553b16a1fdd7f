"""Records each merged pull request as a fact on the symbols that it touched."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from typing import NamedTuple

from connectors.git.changes import changes_between
from connectors.git.repository import Repository
from connectors.repos import origin_of
from lorehouse.memory.evidence import anchors_for
from lorehouse.memory.place import Place
from lorehouse.memory.storage import writing
from lorehouse.memory.trees import code_of
from warehouse.errors import InputError
from warehouse.graph.fingerprints import changed_symbols
from warehouse.graph.languages import language_of
from warehouse.graph.queries.graph import Graph
from warehouse.memory.checking import MOST_SOURCES
from warehouse.memory.citing import link_of
from warehouse.memory.code import Code
from warehouse.memory.facts import Anchor, Author, Fact
from warehouse.memory.note_names import check_path
from warehouse.memory.notebook import Notebook
from warehouse.store.snapshot import Snapshot, literals, read
from warehouse.triage.fencing import defused

MOST_PULLS = 100  # The newest. Older ones are still found by search.
_MOST_FILES = 50  # A change to more is a sweep, which says nothing about any one symbol.
_MOST_TITLE_CHARACTERS = 200
AUTHOR = Author("github", "agent")


class _Merged(NamedTuple):
    number: int
    title: str
    author: str | None
    url: str
    commit: str
    seconds: int
    paths: list[str]


def record_merged(place: Place, source: str, handled: Sequence[int]) -> list[int]:
    """Returns the numbers that need no second look. The rest have not been indexed yet."""
    settings = place.workspace.settings().repo(place.repo)
    repository = origin_of(place.workspace, place.repo, settings).repository

    def examine(snapshot: Snapshot) -> list[tuple[_Merged, list[str]]]:
        head, graph = snapshot.manifests[place.repo].commit or "", Graph(snapshot)
        new = (each for each in _newest(snapshot) if each.number not in handled)
        landed = (x for x in new if repository.commits_ahead(head, x.commit) == 0)
        return [(each, _touched(graph, repository, each)) for each in landed]

    found = read(place.workspace, [place.repo, source], examine)
    if wanted := {_id_of(pull): (pull, sources) for pull, sources in found if sources}:
        with writing(place, AUTHOR, "Record merged pull requests") as notebook:
            for known in notebook.with_ids(list(wanted)):  # A teammate's sync came first.
                del wanted[known.id]
            code = code_of(place)
            facts = [
                _fact(x, lenient_anchors(place, notebook, code, at)) for x, at in wanted.values()
            ]
            notebook.put([each for each in facts if each.evidence])
    return [*handled, *(pull.number for pull, _ in found)]


def _newest(snapshot: Snapshot) -> list[_Merged]:
    rows = snapshot.rows(
        f"""select number, title, author, url, merge_commit, merged,
                   (select list(f.path order by f.path) from stored_pull_files f
                    where f.pull = p.pull)
            from stored_pulls p
            where state = 'merged' and regexp_full_match(merge_commit, '[0-9a-f]{{40,64}}')
            order by merged desc, number desc limit {MOST_PULLS}"""
    )
    return [_Merged(*row) for row in rows]


def _touched(graph: Graph, repository: Repository, pull: _Merged) -> list[str]:
    """Those that still exist, as PATH#SYMBOL. Where no symbol can be named, the file stands in."""
    parent = repository.resolve(f"{pull.commit}^")
    if not parent or not pull.paths or len(pull.paths) > _MOST_FILES:
        return []
    indexed = graph.snapshot.rows(
        f"""select path from stored_files where source = {literals(graph.repos)}
            and path in ({literals(pull.paths)}) order by role <> 'source', path"""
    )
    changes = {x.path: x for x in changes_between(repository, parent, pull.commit, pull.paths)}
    sources = []
    for (path,) in indexed:
        change, language, keys = changes.get(path), language_of(path), set()
        if change and change.is_text and language:
            keys = {each.key for each in changed_symbols(language, change.old, change.new)}
        symbols = graph.symbols_in(graph.repos[0], path) if keys else []
        named = [f"{path}#{x.key}" for x in symbols if x.key in keys and x.kind != "field"]
        sources += named or [path]
    return sources[:MOST_SOURCES]


def lenient_anchors(
    place: Place, notebook: Notebook, code: Code, sources: Sequence[str]
) -> Iterator[Anchor]:
    for each in sources:
        with suppress(InputError):  # Such as a file whose name no note may have.
            found = anchors_for(place, notebook, [each], thorough=False, code=code)
            for anchor in found:
                check_path(anchor.path)
            yield from found


def _fact(pull: _Merged, evidence: Iterator[Anchor]) -> Fact:
    """Anyone can open a pull request, so only its title is taken, as one defused line."""
    by = f" by {defused(pull.author, 40)}" if pull.author else ""
    title = " ".join(defused(pull.title, _MOST_TITLE_CHARACTERS).split())
    return Fact(
        id=_id_of(pull),
        text=f"Pull request {pull.number}{by}: {title}",
        kind="change",
        status="kept",  # That it was merged needs no review.
        author=AUTHOR.name,
        authority=AUTHOR.authority,
        confidence=1.0,
        created_at=datetime.fromtimestamp(pull.seconds, UTC),
        evidence=tuple(evidence),
        origin=link_of(pull.url),
    )


def _id_of(pull: _Merged) -> str:
    """The same in every workspace that shares this memory."""
    return sha256(f"{pull.number} {pull.commit}".encode()).hexdigest()[:10]
