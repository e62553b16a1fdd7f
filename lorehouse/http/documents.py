"""The route that lists documents."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from lorehouse.http.access import Reader
from lorehouse.http.questions import Sources
from lorehouse.http.replies import reply, returning
from warehouse.documents.listing import Documents, list_documents

router = APIRouter(tags=["Questions"])


@router.get("/documents", responses=returning(Documents))
def documents(
    caller: Reader,
    text: Annotated[str, Query(max_length=1000, description="Words of the title or path.")] = "",
    limit: Annotated[int, Query(ge=1, le=10_000, description="The most to list.")] = 50,
    sources: Sources = None,
) -> Response:
    """List documents, newest first, with the code that each mentions."""
    scope, repos = caller.scope(sources), caller.repos()
    if scope and not set(scope) & set(repos):
        scope += repos  # Naming only documents must not hide the code that they mention.
    return reply(list_documents(caller.workspace, text, scope=scope, limit=limit))
