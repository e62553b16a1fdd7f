"""Routes that read a repository's wiki."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Response

from lorehouse.http.access import Reader
from lorehouse.http.places import RepoQuery, one_place
from lorehouse.http.replies import reply, returning
from lorehouse.wiki import UnknownPageError, wiki_index, wiki_page
from warehouse.wiki.model import WikiIndex, WikiPage

router = APIRouter(tags=["Wiki"])


@router.get("/wiki", responses=returning(WikiIndex))
def pages(caller: Reader, repo: RepoQuery = None) -> Response:
    """List the pages of a repository's wiki."""
    return reply(wiki_index(one_place(caller, repo), caller.scope()))


@router.get("/wiki/{slug:path}", responses=returning(WikiPage))
def page(
    caller: Reader,
    slug: Annotated[str, Path(max_length=1_000, description="Or a module's folder or file.")],
    repo: RepoQuery = None,
) -> Response:
    """Show a page: its statements, each with a label and sources, and its diagrams."""
    try:
        return reply(wiki_page(one_place(caller, repo), slug, caller.scope()))
    except UnknownPageError as error:
        raise HTTPException(404, str(error)) from None
