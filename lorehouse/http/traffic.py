"""Refuses at once a client that asks too often, and work for which there is no room.

All of it runs on the event loop and reads no file, so a refusal waits behind nothing.
"""

import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from hashlib import sha256

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lorehouse.http.allowances import Allowances, Recent
from warehouse.settings.serve import ServeSettings

# By the start of the path. Each has room of its own, so no flood of questions shuts it out.
_LANES = ("/health", "/ready", "/slack/", "/v1/webhooks/", "")
_ANY_RATE = ("/health", "/ready", "/slack/")  # The bot counts each person's questions.
_SHARE = 0.75  # Of a lane, that one client may take.


def busy(reason: str, status: int = 503, seconds: float = 1) -> HTTPException:
    wait = math.ceil(seconds)
    return HTTPException(status, f"{reason}: try again in {wait} s", {"Retry-After": str(wait)})


class TrafficLimits:
    """A client is whom a token or session was found to stand for, and until then its address.

    So clients behind one proxy are told apart, and inventing tokens earns no new allowance.
    """

    def __init__(self, app: ASGIApp, settings: ServeSettings) -> None:
        self._app, self._at_once = app, settings.requests_at_once
        self._allowances = Allowances(settings.requests_per_minute)
        self._holders: Recent[str] = Recent()  # By the hash of what they showed.
        self._in_flight: dict[str, Counter[str]] = {lane: Counter() for lane in _LANES}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        lane = next(filter(scope["path"].startswith, _LANES))
        shown = request.headers.get("authorization") or request.headers.get("cookie", "")
        credential = sha256(shown.encode()).digest()
        known = self._holders.get(credential)
        client = known or (request.client.host if request.client else "")
        request.state.holder = None
        with ExitStack() as room:
            room.enter_context(self._room(lane, client))
            if lane not in _ANY_RATE:
                self._count(lane, client)

            async def sending(message: Message) -> None:
                if message["type"] == "http.response.start":
                    room.close()  # The work is done, however slowly the reply is read.
                    if holder := request.state.holder:
                        self._holders.set(credential, holder := f"holder {holder}")
                        if not known and lane not in _ANY_RATE:
                            self._allowances.take((lane, holder), time.monotonic())
                    elif message["status"] == 401:
                        self._holders.forget(credential)
                await send(message)

            return await self._app(scope, receive, sending)

    def _count(self, lane: str, client: str) -> None:
        if seconds := self._allowances.take((lane, client), time.monotonic()):
            most = self._allowances.per_minute
            raise busy(f"a client may send {most:,} requests a minute", 429, seconds)

    @contextmanager
    def _room(self, lane: str, client: str) -> Iterator[None]:
        in_flight, share = self._in_flight[lane], math.ceil(self._at_once * _SHARE)
        if in_flight[client] >= share:
            raise busy(f"a client may have {share:,} requests under way", 429)
        if in_flight.total() >= self._at_once:
            raise busy("the service is full")
        in_flight[client] += 1
        try:
            yield
        finally:
            in_flight[client] -= 1
            if not in_flight[client]:
                del in_flight[client]
