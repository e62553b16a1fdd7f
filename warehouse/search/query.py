"""The `search` operation."""

from collections.abc import Sequence
from dataclasses import dataclass

from warehouse.embeddings.model import LoadModel
from warehouse.search.excerpts import excerpt_of
from warehouse.search.retrieval import Passage, Vet, retrieve
from warehouse.search.signals import Term
from warehouse.workspace import Workspace

_SNIPPET_LINES = 3
_SNIPPET_CHARACTERS = 400


@dataclass(frozen=True, slots=True)
class Hit:
    source: str
    path: str
    start_line: int
    end_line: int
    kind: str
    name: str
    score: float  # Comparable only within one search.
    snippet: str
    url: str | None
    commit: str
    title: str | None = None  # Of a document outside the repositories.


@dataclass(frozen=True, slots=True)
class SearchResults:
    results: list[Hit]
    notes: list[str]


def search(
    workspace: Workspace,
    text: str,
    *,
    scope: Sequence[str] | None = None,
    limit: int = 10,
    load_model: LoadModel | None = None,
    vet: Vet | None = None,
) -> SearchResults:
    """The passages that best match `text` in the sources of `scope`, or in all. Best first."""
    found = retrieve(workspace, text, scope, limit, load_model, vet)
    return SearchResults([_hit(passage, found.terms) for passage in found.passages], found.notes)


def _hit(passage: Passage, terms: Sequence[Term]) -> Hit:
    file, chunk = passage.ranked.file, passage.ranked.chunk
    snippet = excerpt_of(
        passage.ranked.text,
        chunk.start_line,
        terms,
        lines=_SNIPPET_LINES,
        characters=_SNIPPET_CHARACTERS,
    )
    return Hit(
        source=file.source,
        path=file.path,
        start_line=chunk.start_line,
        end_line=chunk.end_line,
        kind=chunk.kind,
        name=chunk.name,
        score=round(passage.ranked.score, 3),
        snippet=snippet.text if snippet else "",
        url=passage.origin.url(chunk.start_line, chunk.end_line),
        commit=passage.origin.commit,
        title=passage.origin.title,
    )
