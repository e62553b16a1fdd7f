"""Refuses a request that is too large or comes too slowly, as soon as that is known."""

import asyncio
import time

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lorehouse.http.traffic import busy

MOST_URL_BYTES = MOST_HEADER_BYTES = 65_536
MOST_DIFF_BYTES = 25_000_000
MOST_BODY_BYTES = {  # By the start of the path; the first that fits applies.
    "/v1/record": 256_000_000,
    "/v1/select": MOST_DIFF_BYTES,
    "/v1/review": MOST_DIFF_BYTES,
    "/mcp": MOST_DIFF_BYTES,
    "/v1/webhooks/": 25_000_000,  # GitHub sends up to 25 MB.
    "": 1_000_000,
}
MOST_HELD_BYTES = 1_000_000_000  # Of all bodies together. Past it, only small ones are taken.
PATIENCE_SECONDS = 30.0
_SLOWEST_BYTES_A_SECOND = 10_000


class SizeLimits:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._held = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        most = next(n for start, n in MOST_BODY_BYTES.items() if scope["path"].startswith(start))
        _check_head(scope, most)
        received, patience, is_coming = 0, PATIENCE_SECONDS, True

        async def counting() -> Message:
            nonlocal received, patience, is_coming
            if not is_coming:
                return await receive()  # Only to hear of the client's leaving.
            began = time.monotonic()
            message = await _within(patience, receive)
            size, is_coming = len(message.get("body", b"")), message.get("more_body", False)
            earned = size / _SLOWEST_BYTES_A_SECOND - (time.monotonic() - began)
            patience = min(PATIENCE_SECONDS, patience + earned)
            received += size
            self._held += size
            _check_body(received, most)
            if self._held > MOST_HELD_BYTES and received > MOST_BODY_BYTES[""]:
                raise busy("the service is taking in other large requests", seconds=5)
            return message

        try:
            return await self._app(scope, counting, send)
        finally:
            self._held -= received


def _check_head(scope: Scope, most: int) -> None:
    if len(scope["raw_path"]) + len(scope["query_string"]) > MOST_URL_BYTES:
        raise HTTPException(414, f"the URL is over {MOST_URL_BYTES:,} bytes")
    if sum(len(name) + len(value) for name, value in scope["headers"]) > MOST_HEADER_BYTES:
        raise HTTPException(431, f"the headers are over {MOST_HEADER_BYTES:,} bytes")
    headers = Headers(scope=scope)
    if headers.get("content-encoding", "").lower() not in ("", "identity"):
        plain = {"Accept-Encoding": "identity"}
        raise HTTPException(415, "send the body uncompressed, with no Content-Encoding", plain)
    _check_body(int(headers.get("content-length", 0)), most)


def _check_body(size: int, most: int) -> None:
    if size > most:
        raise HTTPException(413, f"the body is over {most:,} bytes")


async def _within(seconds: float, receive: Receive) -> Message:
    try:
        async with asyncio.timeout(seconds):
            return await receive()
    except TimeoutError:
        raise HTTPException(408, "the body came too slowly", {"Connection": "close"}) from None
