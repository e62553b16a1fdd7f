"""Search as every door offers it."""

from collections.abc import Sequence

from connectors.embedder import load_model
from warehouse.search import query
from warehouse.search.query import SearchResults
from warehouse.search.retrieval import Retrieval, retrieve
from warehouse.workspace import Workspace


def find_passages(
    workspace: Workspace, text: str, scope: Sequence[str] | None, limit: int
) -> Retrieval:
    return retrieve(workspace, text, scope, limit, load_model)


def search(
    workspace: Workspace, text: str, *, scope: Sequence[str] | None = None, limit: int = 10
) -> SearchResults:
    return query.search(workspace, text, scope=scope, limit=limit, load_model=load_model)
