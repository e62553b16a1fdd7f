"""Puts the pages together, with their files and their failures."""

from contextlib import suppress

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from lorehouse.pages import asking, insights, memory, overview, signing_in, symbols, wiki
from lorehouse.pages.rendering import go_to, path_of, render, static_file, url
from lorehouse.pages.visitors import refuse_other_sites, visitor
from warehouse.errors import LorehouseError

PAGES = (signing_in, overview, asking, symbols, wiki, memory, insights)

_STATIC = {"pages.css": "text/css", "copy.js": "text/javascript", "icon.svg": "image/svg+xml"}
_FOR_PROGRAMS = ("/v1/", "/mcp", "/slack/", "/.well-known/")
_TITLES = {
    400: "That cannot be done",
    403: "Not allowed",
    404: "Not found",
    409: "Nothing is indexed yet",
    429: "Too many requests",
}

router = APIRouter(include_in_schema=False, dependencies=[Depends(refuse_other_sites)])
for _pages in PAGES:
    router.include_router(_pages.router)


@router.get("/static/{name}")
async def static(name: str) -> Response:
    if name not in _STATIC:
        raise HTTPException(404)
    # Pages name each file with its hash.
    headers = {"Cache-Control": "max-age=31536000, immutable", "X-Content-Type-Options": "nosniff"}
    return Response(static_file(name), headers=headers, media_type=_STATIC[name])


def failure_page(request: Request, message: str, status: int) -> Response | None:
    """None unless a browser asked for a page."""
    wants_page = "text/html" in request.headers.get("accept", "")
    if not wants_page or request.url.path.startswith(_FOR_PROGRAMS):
        return None
    if status == 401:
        return go_to(url("/sign-in", next=path_of(request)))
    if status == 404 and "route" not in request.scope:
        message = "there is no page at this address"
        with suppress(HTTPException, LorehouseError):
            visitor(request)
    title = _TITLES.get(status, "Something went wrong" if status >= 500 else _TITLES[400])
    return render(
        request,
        "error",
        status,
        title=title,
        message=message,
        unsaved=getattr(request.state, "unsaved", ""),
        back=request.url.path if hasattr(request.state, "unsaved") else "/",
    )
