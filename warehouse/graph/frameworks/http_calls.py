"""What the HTTP clients of all languages share."""

from warehouse.graph import expressions as e
from warehouse.graph.facts import Reference
from warehouse.graph.frameworks.code import Code
from warehouse.graph.frameworks.scan import Scan
from warehouse.graph.frameworks.urls import UNKNOWN_PART, call_shape, path_of, rooted


def url_in(argument: Code | None, *, may_be_relative: bool = False) -> str | None:
    """None unless some of its path is written out."""
    if not argument or type(argument.expr) is e.Unknown:
        return None
    url = argument.text() or ""
    path = path_of(url)
    is_url = path.startswith("/") or "://" in url or (may_be_relative and " " not in path)
    return url if is_url and (path == "/" or path.replace(UNKNOWN_PART, "").strip("/")) else None


def below(base: str, url: str) -> str:
    return url if "://" in url or not base else base.rstrip("/") + rooted(url)


def add_call(
    scan: Scan, reference: Reference, method: str, url: str, *, in_process: bool = False
) -> None:
    """A test client's call is `in_process`: only its own repository can serve it."""
    shape = call_shape(url, any_host=in_process)
    scan.add_row("http_calls", reference.line, reference.owner, method, url, in_process, *shape)
