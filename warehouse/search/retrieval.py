"""From a question to its best passages, as they stand in one snapshot."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from tantivy import Searcher

from warehouse.documents.origins import Origin, origins_of
from warehouse.embeddings.model import LoadModel
from warehouse.embeddings.neighbours import Neighbours, neighbours_of
from warehouse.errors import DamagedError, InputError, LorehouseError
from warehouse.search.directory import IndexDirectory, IndexFailure, tantivy_failures
from warehouse.search.question import Question, read_question
from warehouse.search.ranking import Ranked, rank
from warehouse.search.reader import Reader
from warehouse.search.signals import Term, signals_of
from warehouse.search.view import not_indexed, view_of
from warehouse.store import snapshot as snapshots
from warehouse.store.snapshot import Snapshot
from warehouse.workspace import Workspace

_MOST_PASSAGES = 1_000
_ATTEMPTS = 3
_SPARE = 10  # Stand in for facts that are dropped.


@dataclass(frozen=True, slots=True)
class Passage:
    ranked: Ranked
    origin: Origin


@dataclass(frozen=True, slots=True)
class Retrieval:
    passages: list[Passage]  # Best first.
    terms: list[Term]
    sources: list[str]  # Those that were searched, but for any that hold no text.
    notes: list[str]
    similarity: float | None = None  # The cosine of the chunk nearest by meaning, if any was asked.
    is_fully_embedded: bool = False


# Drops the passages of facts that no longer stand, and labels those that are stale.
Vet = Callable[[Sequence[Passage]], list[Passage]]


def retrieve(
    workspace: Workspace,
    text: str,
    scope: Sequence[str] | None,
    limit: int,
    load_model: LoadModel | None = None,
    vet: Vet | None = None,
) -> Retrieval:
    """By words, and by meaning too where there are vectors and a way to run their model.

    Memory is searched only with `vet`, since a fact may have been rejected since the last sync.
    """
    question = read_question(text)
    if not 1 <= limit <= _MOST_PASSAGES:
        raise InputError(f"the limit must be between 1 and {_MOST_PASSAGES}")
    directory = IndexDirectory(workspace.search_dir)
    for _ in range(_ATTEMPTS):
        try:
            with tantivy_failures():
                # Opened before the snapshot, so that it is never the newer of the two.
                searcher = directory.searcher() if directory.exists() else None
                operation = partial(_retrieve, searcher, question, limit, load_model, vet)
                found = snapshots.read(workspace, scope, operation)
        except IndexFailure as failure:
            _require_intact(directory)
            reason = failure  # Most likely, the index was being replaced just then.
        else:
            if not found.passages:
                _require_intact(directory)  # Damage can look just like absence.
            return found
    raise LorehouseError(f"cannot read the search index: {reason}") from reason


def _require_intact(directory: IndexDirectory) -> None:
    if problem := directory.problem():
        raise DamagedError(problem)


def _retrieve(
    searcher: Searcher | None,
    question: Question,
    limit: int,
    load_model: LoadModel | None,
    vet: Vet | None,
    snapshot: Snapshot,
) -> Retrieval:
    if not vet and (others := _without_memory(snapshot)) is not snapshot:
        if not others.manifests and not others.unsynced:
            return Retrieval([], [], [], [])
        snapshot = others
    has_memory = any(each.kind == "memory" for each in snapshot.manifests.values())
    if searcher is None:
        raise not_indexed(sorted([*snapshot.manifests, *snapshot.unsynced]))
    view = view_of(searcher, snapshot)
    signals = signals_of(question, view.readers)
    neighbours = Neighbours()
    if load_model and question.words:
        neighbours = neighbours_of(snapshot.workspace, question.text, view.codes, load_model)
    ranked = rank(question, signals, neighbours, view.readers, limit + _SPARE * has_memory)
    if view.incomplete and not ranked:
        raise not_indexed(view.incomplete)
    origins = origins_of(snapshot, {hit.file[:2] for hit in ranked})
    passages = [Passage(hit, origins[hit.file[:2]]) for hit in ranked]
    if vet and has_memory:
        passages = vet(passages)[:limit]
    versions = {source: snapshot.manifests[source].version for source in view.sources}
    with_text = [x for x in view.sources if snapshot.manifests[x].row_count("files")]
    return Retrieval(
        passages,
        signals.terms,
        with_text or [*view.sources],
        view.notes + neighbours.notes,
        _nearest(neighbours, view.readers),
        neighbours.finished_versions == versions,
    )


def _without_memory(snapshot: Snapshot) -> Snapshot:
    manifests = {name: each for name, each in snapshot.manifests.items() if each.kind != "memory"}
    unsynced = snapshot.unsynced_besides_memory
    if (manifests, unsynced) == (snapshot.manifests, snapshot.unsynced):
        return snapshot
    return Snapshot(snapshot.workspace, manifests, unsynced, snapshot.shared)


def _nearest(neighbours: Neighbours, readers: Sequence[Reader]) -> float | None:
    for (key, _), similarity in sorted(neighbours.similarities.items(), key=lambda hit: -hit[1]):
        if any(reader.files([key]) for reader in readers):
            return similarity
    return None
