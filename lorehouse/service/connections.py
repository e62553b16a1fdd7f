"""The web server, with limits on what comes before the application sees a request."""

import asyncio
import json
from http import HTTPStatus

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from lorehouse.http import sizes
from warehouse.settings.serve import ServeSettings

_LAST_REQUESTS_SECONDS = 5
_MOST_HEAD_BYTES = sizes.MOST_URL_BYTES + sizes.MOST_HEADER_BYTES


def web_server(app: ASGIApp, settings: ServeSettings) -> uvicorn.Server:
    return uvicorn.Server(
        uvicorn.Config(
            app,
            http=_Connection,
            h11_max_incomplete_event_size=_MOST_HEAD_BYTES,
            log_config=None,
            access_log=False,  # A query string holds the question.
            proxy_headers=bool(settings.trusted_proxies),
            forwarded_allow_ips=[*settings.trusted_proxies],
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=_LAST_REQUESTS_SECONDS,
        )
    )


class _Connection(H11Protocol):
    """uvicorn's own waits for ever for headers, and for the end of a body that was refused."""

    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_request()

    def on_response_complete(self) -> None:
        self._expect_request()
        super().on_response_complete()  # type: ignore[no-untyped-call, unused-ignore]

    def connection_lost(self, exc: Exception | None) -> None:
        if self._deadline:
            self._deadline.cancel()
        super().connection_lost(exc)

    def send_400_response(self, msg: str) -> None:
        if self._is_answering() or len(self.conn.trailing_data[0]) <= _MOST_HEAD_BYTES:
            return super().send_400_response(msg)
        self._refuse(431, f"the URL or the headers are over {sizes.MOST_URL_BYTES:,} bytes")
        return None

    def _expect_request(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._deadline = self.loop.call_later(sizes.PATIENCE_SECONDS, self._give_up)

    def _give_up(self) -> None:
        if self._is_answering():
            return
        if self.conn.trailing_data[0]:
            self._refuse(408, "the request came too slowly")
        self.transport.close()

    def _is_answering(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _refuse(self, status: int, reason: str) -> None:
        body = json.dumps({"error": reason})
        lines = (
            f"HTTP/1.1 {status} {HTTPStatus(status).phrase}",
            "Content-Type: application/json",
            f"Content-Length: {len(body)}",
            "Connection: close",
        )
        self.transport.write("\r\n".join([*lines, "", body]).encode())
        self.transport.close()
