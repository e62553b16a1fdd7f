"""Fills templates, and sends them with the headers that keep a page to itself."""

import re
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Generic, TypeVar
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from lorehouse.pages import drawing, markup
from lorehouse.pages.visitors import may_decide
from warehouse.memory.recall import place_of
from warehouse.selection.budget import spoken
from warehouse.text.wording import ago, counted

T = TypeVar("T")

PAGE_SIZE = 25
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    # A URL can hold a question. With "no-referrer", our own forms would lose their Origin.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_OWN_PATH = re.compile(r"/(?!/)[!-\[\]-~]{0,2000}")  # Browsers read "\" as "/", and skip tabs.


@dataclass(frozen=True, slots=True)
class Paged(Generic[T]):
    items: list[T]
    number: int
    last: int
    total: int


def paged(items: list[T], number: int) -> Paged[T]:
    """A page past the end is the last, as when its only item has just been decided."""
    last = max(-(-len(items) // PAGE_SIZE), 1)
    number = min(max(number, 1), last)
    return Paged(items[(number - 1) * PAGE_SIZE :][:PAGE_SIZE], number, last, len(items))


def render(request: Request, template: str, status: int = 200, /, **values: object) -> Response:
    def with_query(**changed: object) -> str:
        return url(request.url.path, **{**request.query_params, **changed})

    visitor = getattr(request.state, "caller", None)
    page = _templates().get_template(f"{template}.html")
    html = page.render(
        values,
        visitor=visitor,
        may_decide=lambda repo: visitor and may_decide(visitor, repo),
        has_session=getattr(request.state, "has_session", False),
        here=path_of(request),
        with_query=with_query,
    )
    return HTMLResponse(html.encode(errors="replace"), status, HEADERS)


def go_to(address: str) -> Response:
    return RedirectResponse(address, 303, HEADERS)


def own_path(path: str, otherwise: str = "/") -> str:
    """`path`, if a browser that is sent there stays on this site."""
    return path if _OWN_PATH.fullmatch(path) else otherwise


def path_of(request: Request) -> str:
    """Where to come back to. A form's address cannot be visited."""
    query = request.scope["query_string"].decode("latin-1")
    path = request.scope["raw_path"].decode("latin-1").partition("?")[0] + f"?{query}" * bool(query)
    return own_path(path) if request.method == "GET" else "/"


def url(path: str, /, **query: object) -> str:
    given = urlencode({k: v for k, v in query.items() if v}, safe="/:", errors="replace")
    return f"{path}?{given}" if given else path


def symbol_url(symbol_id: str | None) -> str | None:
    """None for a file, or code at the top of one."""
    is_symbol = symbol_id and "#" in symbol_id and not symbol_id.endswith("#")
    return url("/symbol", name=symbol_id) if is_symbol else None


@cache
def static_file(name: str) -> bytes:
    return files(__package__).joinpath("static", name).read_bytes()


@cache
def _static_url(name: str) -> str:
    return url(f"/static/{name}", v=sha256(static_file(name)).hexdigest()[:10])


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals |= {"url": url, "static": _static_url}
    templates.filters |= {
        "ago": ago,
        "answer": markup.answer,
        "counted": counted,
        "highlighted": markup.highlighted,
        "inline": markup.inline,
        "laid_out": drawing.laid_out,
        "place": place_of,
        "sentence": markup.sentence,
        "spoken": spoken,
        "summary": markup.summary,
        "symbol_url": symbol_url,
        "web_url": markup.web_url,
    }
    return templates
