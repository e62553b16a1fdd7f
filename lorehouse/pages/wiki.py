"""The wiki's pages."""

from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Request, Response

from lorehouse.memory.place import Place
from lorehouse.pages.drawing import Arrow, Box, Diagram
from lorehouse.pages.rendering import go_to, render
from lorehouse.pages.visitors import Visitor
from lorehouse.wiki import UnknownPageError, wiki_index, wiki_page
from warehouse.errors import NotIndexedError
from warehouse.wiki import model

router = APIRouter()


@router.get("/wiki")
def choose(request: Request, caller: Visitor) -> Response:
    if not (repos := caller.repos()):
        raise NotIndexedError("a wiki is of a repository: add one with `lorehouse add repo .`")
    return render(request, "wikis", repos=repos) if repos[1:] else go_to(f"/wiki/{repos[0]}/")


@router.get("/wiki/{repo}/{slug:path}")
def show(request: Request, caller: Visitor, repo: str, slug: str) -> Response:
    place, visible = Place(caller.workspace, caller.repos(repo)[0]), caller.scope()
    try:
        page = wiki_page(place, slug or "overview", visible)
    except UnknownPageError as error:
        raise HTTPException(404, str(error)) from None

    def page_url(slug: str | None) -> str | None:
        return slug and f"/wiki/{repo}/{quote(slug)}"

    def drawable(diagram: model.Diagram) -> Diagram:
        return Diagram(
            diagram.caption.text,
            [Box(x.name, x.name, "", page_url(x.page), x.is_focus) for x in diagram.nodes],
            [Arrow(x.origin, x.target, says=x.text, label=x.text) for x in diagram.edges],
        )

    return render(
        request,
        "wiki",
        page=page,
        index=wiki_index(place, visible),
        has_others=len(caller.repos()) > 1,
        page_url=page_url,
        drawable=drawable,
    )
