"""Search as every door offers it."""

from collections.abc import Sequence
from functools import partial

from connectors.embedder import load_model
from warehouse.search import query
from warehouse.search.query import SearchResults
from warehouse.search.retrieval import Passage, Retrieval, retrieve
from warehouse.workspace import Workspace


def find_passages(
    workspace: Workspace, text: str, scope: Sequence[str] | None, limit: int
) -> Retrieval:
    return retrieve(workspace, text, scope, limit, load_model)


def search(
    workspace: Workspace, text: str, *, scope: Sequence[str] | None = None, limit: int = 10
) -> SearchResults:
    vet = partial(_still_standing, workspace)
    return query.search(workspace, text, scope=scope, limit=limit, load_model=load_model, vet=vet)


def _still_standing(workspace: Workspace, passages: Sequence[Passage]) -> list[Passage]:
    from lorehouse.memory.consulting import still_standing  # Only if there is memory in scope.

    return still_standing(workspace, passages)
