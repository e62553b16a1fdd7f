"""Checks of where a request is from."""

import ipaddress
import re
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_HOST = re.compile(r"\[(?P<v6>[^\]]+)\](?::\d+)?|(?P<name>[^:]+)(?::\d+)?")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")


def is_loopback_name(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def why_not_local(headers: Headers) -> str | None:
    """Reaching loopback proves little: a web page or a proxy can relay someone else's request."""
    host = headers.get("host", "")
    named = _HOST.fullmatch(host)
    if not named or not is_loopback_name(named["v6"] or named["name"]):
        return "it is not addressed to localhost"
    if any(name in headers for name in _PROXY_HEADERS):
        return "it came through a proxy"
    is_own_page = headers.get("origin", f"http://{host}") == f"http://{host}"
    is_followed_link = headers.get("sec-fetch-dest") == "document"
    if not is_own_page or (
        headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_followed_link
    ):
        return "it came from another site's page"
    return None


def is_from_own_page(headers: Headers) -> bool:
    """By headers that a browser sets and no page can. A request with neither does not pass."""
    if site := headers.get("sec-fetch-site"):  # Sent only to https and localhost.
        return site == "same-origin"
    return headers.get("origin") in {f"{x}://{headers.get('host')}" for x in ("http", "https")}


@dataclass(frozen=True)
class LocalOnly:
    """For an application that has no login."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reason = scope["type"] != "lifespan" and why_not_local(Headers(scope=scope))
        if not reason:
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await JSONResponse({"error": f"refused, as {reason}"}, 403)(scope, receive, send)
