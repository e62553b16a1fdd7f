"""Requests to one service, with its token."""

import logging
import os
import re
import ssl
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from typing import Self, TypeVar

import httpx
import msgspec
import tenacity

from connectors.http.errors import (
    RateLimitedError,
    RefusedError,
    ServiceError,
    TooLargeError,
    UnavailableError,
)
from connectors.http.limits import RateLimits
from warehouse.errors import InputError
from warehouse.scrubbing import scrub

T = TypeVar("T")
Query = Mapping[str, str | int | list[str]]

ATTEMPTS = 4
MOST_BYTES = 64 << 20

_MOST_REDIRECTS = 5
_MOST_REFUSALS = 8
_MOST_ERROR_BYTES = 64 << 10
_TIMEOUT = httpx.Timeout(30, connect=10)
_BODY_SECONDS = 600  # httpx limits each read, but not their sum.

logging.getLogger("httpx").setLevel(logging.WARNING)  # It would log signed addresses.


@dataclass(frozen=True, slots=True)
class Clock:
    now: Callable[[], float] = time.time
    sleep: Callable[[float], None] = time.sleep


SYSTEM_CLOCK = Clock()


@dataclass(frozen=True, slots=True)
class Service:
    name: str
    limits: RateLimits
    hints: Mapping[int, str] = field(default_factory=dict)  # What to do about each status.
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: httpx.Headers
    links: Mapping[str | None, Mapping[str, str]]  # By `rel`.
    body: bytes
    is_cut: bool  # The body is only the end of what there is.
    url: httpx.URL = field(repr=False)


@dataclass(frozen=True, slots=True)
class _Request:
    method: str
    url: httpx.URL
    headers: Mapping[str, str] = field(default_factory=dict)
    json: object = None
    most_bytes: int = MOST_BYTES
    keeps_end: bool = False  # Of a longer body, which is otherwise an error.


class Client:
    """`patience` is the longest wait for a rate limit, in seconds. `on_wait` hears of each."""

    def __init__(
        self,
        service: Service,
        base_url: str,
        token_env: str,
        *,
        patience: float = 0,
        clock: Clock = SYSTEM_CLOCK,
        on_wait: Callable[[str], None] = lambda reason: None,
    ) -> None:
        self.service = service
        self.clock = clock
        self.requests = 0
        self._base = _base_url(service, base_url)
        self._token_env = token_env
        self._token = _token(service, token_env)
        self._patience = patience
        self._on_wait = on_wait
        self._not_before = 0.0
        self._http = httpx.Client(verify=certificates(), timeout=_TIMEOUT)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def get(self, path: str, shape: type[T], query: Query | None = None) -> T:
        return self.decode(self.request("GET", path, query), shape)

    def request(
        self, method: str, path: str, query: Query | None = None, json: object = None
    ) -> Reply:
        """Only a GET is repeated once the service may have acted on it."""
        return self._send(_Request(method, self._url(path, query), json=json))

    def follow(self, reply: Reply, link: str) -> Reply:
        """Get a link as it is given, since its query holds the cursor."""
        url = self._joined(reply.url, link)
        if not self._is_ours(url):
            raise ServiceError(
                f"{self.service.name} put its next page on another host ({url.netloc.decode()}), "
                "which is not given the token: check the API's URL"
            )
        return self._send(_Request("GET", url))

    def download(self, path: str, most_bytes: int) -> bytes:
        return self._send(_Request("GET", self._url(path), most_bytes=most_bytes)).body

    def tail(self, path: str, most_bytes: int, headers: Mapping[str, str] | None = None) -> Reply:
        """The end of a download of any size."""
        url = self._url(path)
        return self._send(_Request("GET", url, headers or {}, None, most_bytes, keeps_end=True))

    def decode(self, reply: Reply, shape: type[T]) -> T:
        try:
            try:
                return msgspec.json.decode(reply.body, type=shape)
            except (msgspec.DecodeError, UnicodeDecodeError):
                return msgspec.json.decode(_mended(reply.body), type=shape)
        except (msgspec.DecodeError, RecursionError) as error:
            raise ServiceError(
                f"{self.service.name}'s answer for {reply.url.path} cannot be read "
                f"({self._safe(str(error))}): check the API's URL"
            ) from None

    def _send(self, request: _Request) -> Reply:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(
                lambda error: (
                    isinstance(error, UnavailableError)
                    and (request.method == "GET" or not error.may_have_acted)
                )
            ),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=tenacity.wait_exponential(multiplier=0.5) + tenacity.wait_random(0, 0.25),
            sleep=self.clock.sleep,
            reraise=True,
        )
        # Each attempt starts at the service, since a signed address soon expires.
        return retrying(self._attempt, request)

    def _attempt(self, request: _Request) -> Reply:
        url = request.url
        for _ in range(_MOST_REDIRECTS + 1):
            send = self._within_limits if self._is_ours(url) else self._exchange
            reply = send(request, url)
            if httpx.codes.is_success(reply.status):
                return reply
            keeps_method = request.method == "GET" or reply.status in (307, 308)
            if reply.status >= 400 or "location" not in reply.headers or not keeps_method:
                raise self._failure(request, reply)
            url = self._joined(url, reply.headers["location"])
            is_downgrade = url.scheme not in ("https", self._base.scheme)
            if is_downgrade or (request.method != "GET" and not self._is_ours(url)):
                raise ServiceError(f"{self.service.name} redirected to an unsafe address")
        raise ServiceError(f"{self.service.name} keeps redirecting {request.url.path}")

    def _within_limits(self, request: _Request, url: httpx.URL) -> Reply:
        limits = self.service.limits
        for earlier in count():
            self._wait(may_wait=earlier < _MOST_REFUSALS)
            self.requests += 1
            reply = self._exchange(request, url)
            now = self.clock.now()
            refusal = limits.refusal(reply.status, reply.headers, reply.body, now, earlier)
            self._not_before = now + (refusal or limits.pause(reply.headers, now) or 0)
            if refusal is None:
                break
        return reply

    def _wait(self, *, may_wait: bool) -> None:
        seconds = self._not_before - self.clock.now()
        if seconds <= 0:
            return
        length = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} minutes"
        if seconds > self._patience or not may_wait:
            raise RateLimitedError(f"{self.service.name}'s rate limit is used up for {length}")
        self._on_wait(f"waiting {length} for {self.service.name}'s rate limit")
        self.clock.sleep(seconds)

    def _exchange(self, request: _Request, url: httpx.URL) -> Reply:
        headers = {"User-Agent": "lorehouse"}
        if self._is_ours(url):
            headers |= {**self.service.headers, "Authorization": f"Bearer {self._token}"}
        headers |= request.headers
        try:
            # Built apart from the client, which would add the cookies of earlier replies.
            built = httpx.Request(request.method, url, headers=headers, json=request.json)
            built.headers["Accept-Encoding"] = "identity" if request.keeps_end else "gzip"
            with closing(self._http.send(built, stream=True)) as response:
                body, is_cut = self._read(request, response)
        except httpx.HTTPError as error:
            raise UnavailableError(
                f"{self.service.name} could not be reached at {url.netloc.decode()} "
                f"({type(error).__name__})",
                may_have_acted=not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout),
            ) from None
        is_cut |= bool(re.match(r"bytes [1-9]", response.headers.get("content-range", "")))
        return Reply(response.status_code, response.headers, response.links, body, is_cut, url)

    def _read(self, request: _Request, response: httpx.Response) -> tuple[bytes, bool]:
        most = request.most_bytes if response.is_success else _MOST_ERROR_BYTES
        body, is_cut, deadline = bytearray(), False, self.clock.now() + _BODY_SECONDS
        for piece in response.iter_bytes():
            body += piece
            if self.clock.now() > deadline:
                raise httpx.ReadTimeout("the body is too slow")
            if len(body) > most:
                if not response.is_success:
                    break
                if not request.keeps_end:
                    raise TooLargeError(f"{request.url.path} is larger than {most:,} bytes")
                del body[:-most]
                is_cut = True
        return bytes(body), is_cut

    def _failure(self, request: _Request, reply: Reply) -> ServiceError:
        is_ours = self._is_ours(reply.url)
        who = self.service.name if is_ours else f"{self.service.name}'s storage"
        message = f"{who} answered HTTP {reply.status} for {request.url.path}"
        if is_ours and (reason := self._safe(_stated_reason(reply.body))):
            message += f" ({reason})"
        if reply.status >= 500 or reply.status in (408, 429):
            return UnavailableError(message)
        if is_ours and (hint := self.service.hints.get(reply.status)):
            message += f": {hint.format(token=f'${self._token_env}')}"
        return RefusedError(message, reply.status, reply.body, by_storage=not is_ours)

    def _safe(self, text: str) -> str:
        """Servers echo what they were sent."""
        return " ".join(scrub(text.replace(self._token, "[token]")).split())[:200]

    def _url(self, path: str, query: Query | None = None) -> httpx.URL:
        return httpx.URL(f"{str(self._base).rstrip('/')}/{path}", params=query)

    def _joined(self, url: httpx.URL, link: str) -> httpx.URL:
        try:
            return url.join(link).copy_with(userinfo=b"")
        except (httpx.InvalidURL, ValueError):
            raise ServiceError(f"{self.service.name} gave a link that is no address") from None

    def _is_ours(self, url: httpx.URL) -> bool:
        return (url.scheme, url.netloc) == (self._base.scheme, self._base.netloc)


def _base_url(service: Service, text: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(text)
        is_plain = not (url.userinfo or url.query or url.fragment)
        if url.scheme in ("http", "https") and url.host and is_plain and (url.port or 0) < 1 << 16:
            return url
    raise InputError(f"{service.name}'s API URL must be http(s), with no password or query")


def _token(service: Service, variable: str) -> str:
    if not (token := os.environ.get(variable, "").strip()):
        raise InputError(f"${variable} should hold a {service.name} token, but is not set")
    if not re.fullmatch(r"[!-~]+", token):
        raise InputError(f"${variable} holds characters that no token has")
    return token


def _stated_reason(body: bytes) -> str:
    """Of `message`, `detail` and `errors`, which holds strings or objects."""
    try:
        said = msgspec.json.decode(body, type=dict[str, object])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return ""
    errors = said.get("errors")
    parts = [said.get("message"), said.get("detail"), *(errors if isinstance(errors, list) else ())]
    texts = (each.get("message") if isinstance(each, dict) else each for each in parts)
    return "; ".join(each for each in texts if isinstance(each, str))


_ESCAPES = re.compile(r"(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.")


def _mended(body: bytes) -> str:
    """Text that a service cut short can end in half a character, which msgspec refuses."""
    return _ESCAPES.sub(
        lambda each: "\ufffd" if each[1] else each[0], body.decode(errors="replace")
    )


@cache
def certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()
