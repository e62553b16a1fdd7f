"""The calls that a sync makes to Drive, through Google's own client."""

import random
import re
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from http.client import HTTPException
from typing import Any, Self, TypeVar

import httplib2  # type: ignore[import-untyped]
import msgspec
from google.oauth2.credentials import Credentials
from google_auth_httplib2 import AuthorizedHttp  # type: ignore[import-untyped]
from googleapiclient.discovery import build  # type: ignore[import-untyped]
from googleapiclient.errors import HttpError  # type: ignore[import-untyped]
from msgspec import Struct

from connectors.drive.accounts import TIMEOUT_SECONDS, Account
from connectors.drive.items import FILE_FIELDS, Change, File, Item
from connectors.http.client import SYSTEM_CLOCK, Clock
from connectors.http.errors import RateLimitedError, ServiceError, UnavailableError
from warehouse.errors import InputError
from warehouse.settings.drive import DriveSettings

T = TypeVar("T")
U = TypeVar("U")

ATTEMPTS = 5
ATTEMPTS_WHEN_LIMITED = 8  # Their pauses outlast a quota's minute.
PAGE_SIZE = 1000
THREADS = 8

_RATE_LIMITS = ("userRateLimitExceeded", "rateLimitExceeded")
# The reasons that hold for every file, with what to do about each.
_FATAL = {
    "accessNotConfigured": "enable the Google Drive API in the credentials' Cloud project",
    "dailyLimitExceeded": "the Cloud project's daily quota is used up",
    "domainPolicy": "the domain's administrator has blocked Drive apps",
    "insufficientPermissions": "the credentials lack the scope drive.readonly",
}
_ALL_DRIVES = {"supportsAllDrives": True, "includeItemsFromAllDrives": True}
_NO_REASON = "no reason given"


class DeniedError(ServiceError):
    """Drive refused this one request, while the credentials are good."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(f"Drive answered HTTP {status} ({reason})")
        self.status = status
        self.reason = reason


class _Listing(Struct, rename="camel"):
    files: list[File]
    next_page_token: str | None = None
    incomplete_search: bool = False


class _Changes(Struct, rename="camel"):
    changes: list[Change]
    next_page_token: str | None = None
    new_start_page_token: str | None = None


class _Start(Struct, rename="camel"):
    start_page_token: str


class _User(Struct, rename="camel"):
    email_address: str


class _About(Struct):
    user: _User


class Drive:
    """`patience` is the longest wait for a rate limit, in seconds. `on_wait` hears of each."""

    def __init__(
        self,
        settings: DriveSettings,
        *,
        patience: float = 0,
        clock: Clock = SYSTEM_CLOCK,
        on_wait: Callable[[str], None] = lambda reason: None,
    ) -> None:
        if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w.-]+)*/drive/v3/?", settings.api_url):
            raise InputError("Drive's API URL must be http(s), and end in /drive/v3/")
        self.requests = 0
        self._account = Account(settings)
        self.reader = self._account.address or settings.login_file or ""
        self._patience, self._clock, self._on_wait = patience, clock, on_wait
        self._pool = ThreadPoolExecutor(THREADS)
        self._lock = threading.Lock()
        self._connections: dict[int, Any] = {}  # By thread, since httplib2's cannot be shared.
        self._service = build(
            "drive",
            "v3",
            credentials=_bearing("unused"),  # Each request is given a current token.
            client_options={"api_endpoint": f"{settings.api_url.rstrip('/')}/"},
            static_discovery=True,
            cache_discovery=False,
        )
        self._files = self._service.files()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)
        for each in self._connections.values():
            each.close()

    def each(self, call: Callable[[T], U], inputs: Iterable[T]) -> Iterator[U]:
        """In parallel and in order, and never so far ahead that results fill the memory."""
        running: deque[Future[U]] = deque()
        for value in inputs:
            running.append(self._pool.submit(call, value))
            if len(running) > THREADS:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()

    def address(self) -> str:
        """The one to share a folder with."""
        request = self._service.about().get(fields="user(emailAddress)")
        return self._account.address or self._read(request, _About).user.email_address

    def file(self, file_id: str, resource_key: str = "") -> File | None:
        """None if it is gone, or hidden from this account."""
        request = self._files.get(fileId=file_id, fields=FILE_FIELDS, supportsAllDrives=True)
        try:
            return self._read(_with_key(request, file_id, resource_key), File)
        except DeniedError as error:
            if error.status in (403, 404):
                return None
            raise

    def children(self, folder: Item, *, as_member: bool) -> list[File]:
        """All of them, or an error. Only a member may search a shared drive itself."""
        try:
            return self._children(folder, as_member)
        except DeniedError:  # A page's token can be rejected, and then the listing starts over.
            return self._children(folder, as_member)

    def start_token(self, drive: str) -> str:
        """An empty `drive` stands for the account's own feed."""
        changes = self._service.changes()
        request = changes.getStartPageToken(driveId=drive or None, supportsAllDrives=True)
        return self._read(request, _Start).start_page_token

    def changes(self, drive: str, token: str) -> tuple[list[Change], str]:
        """Those since `token`, and the token that follows them."""
        found: list[Change] = []
        while True:
            request = self._service.changes().list(
                pageToken=token,
                driveId=drive or None,
                pageSize=PAGE_SIZE,
                includeRemoved=True,
                fields="nextPageToken,newStartPageToken,"
                f"changes(changeType,fileId,driveId,file({FILE_FIELDS}))",
                **_ALL_DRIVES,
            )
            page = self._read(request, _Changes)
            found += page.changes
            if page.new_start_page_token:
                return found, page.new_start_page_token
            if not page.next_page_token:
                raise ServiceError("Drive's list of changes ended without a token")
            token = page.next_page_token

    def export(self, item: Item, media_type: str) -> bytes:
        request = self._files.export(fileId=item.id, mimeType=media_type)
        return bytes(self._send(_with_key(request, item.id, item.resource_key)))

    def download(self, item: Item) -> bytes:
        request = self._files.get_media(fileId=item.id, supportsAllDrives=True)
        return bytes(self._send(_with_key(request, item.id, item.resource_key)))

    def _children(self, folder: Item, as_member: bool) -> list[File]:
        found: list[File] = []
        token = None
        while True:
            request = self._files.list(
                q=f"'{folder.id}' in parents and trashed=false",
                pageToken=token,
                pageSize=PAGE_SIZE,
                fields=f"nextPageToken,incompleteSearch,files({FILE_FIELDS})",
                **_ALL_DRIVES,
                **({"corpora": "drive", "driveId": folder.drive} if as_member else {}),
            )
            page = self._read(_with_key(request, folder.id, folder.resource_key), _Listing)
            if page.incomplete_search:
                raise UnavailableError(f"Drive listed only part of {folder.name!r}: sync again")
            found += page.files
            if not (token := page.next_page_token):
                return found

    def _read(self, request: Any, shape: type[T]) -> T:
        try:
            return msgspec.convert(self._send(request), shape, strict=False)
        except (msgspec.ValidationError, ValueError):
            raise ServiceError("Drive's answer cannot be read: check the API's URL") from None

    def _send(self, request: Any) -> Any:
        """Google's client can retry too, but it ignores Retry-After."""
        token = refused = None
        attempt = 0
        while True:
            attempt += 1
            pause = 2.0 ** (attempt - 2) + random.random() / 4
            try:
                token = self._account.token(refused)
                return request.execute(http=self._http(token))
            except HttpError as error:
                if error.status_code == 401 and not refused:
                    refused = token
                    continue
                failure = self._failure(error)
                stated = error.resp.get("retry-after", "")
                pause = float(stated) if stated.isdecimal() else pause
            except (OSError, HTTPException, httplib2.HttpLib2Error) as error:
                self._connections[threading.get_ident()].close()
                failure = UnavailableError(f"Drive could not be reached ({type(error).__name__})")
            except UnavailableError as error:
                failure = error
            may_pass = isinstance(failure, UnavailableError | RateLimitedError)
            most = ATTEMPTS_WHEN_LIMITED if isinstance(failure, RateLimitedError) else ATTEMPTS
            if not may_pass or attempt >= most or pause > max(self._patience, 2):
                raise failure
            if isinstance(failure, RateLimitedError):
                self._on_wait(f"waiting {pause:.0f} s for Drive's rate limit")
            self._clock.sleep(pause)

    def _http(self, token: str) -> Any:
        with self._lock:
            self.requests += 1
            if (thread := threading.get_ident()) not in self._connections:
                self._connections[thread] = httplib2.Http(timeout=TIMEOUT_SECONDS)
        return AuthorizedHttp(_bearing(token), self._connections[thread], refresh_status_codes=())

    def _failure(self, error: Any) -> ServiceError:
        status, reason = error.status_code, _reason(error.content)
        if status == 429 or reason in _RATE_LIMITS:
            return RateLimitedError("Drive's rate limit is used up: sync again later")
        message = f"Drive answered HTTP {status} ({reason})"
        if status >= 500 or status == 408:
            return UnavailableError(message)
        if status == 401 or reason in _FATAL:
            return ServiceError(f"{message}: {_FATAL.get(reason, self._account.remedy)}")
        # Without a reason it may be a proxy's answer, which says nothing of the file.
        return DeniedError(status, reason) if reason != _NO_REASON else ServiceError(message)


def _reason(body: bytes) -> str:
    try:
        reason = msgspec.json.decode(body)["error"]["errors"][0]["reason"]
    except (msgspec.DecodeError, ValueError, LookupError, TypeError):
        return _NO_REASON
    return reason if re.fullmatch(r"[A-Za-z]{1,60}", str(reason)) else _NO_REASON


def _bearing(token: str) -> Credentials:
    """A bare token. Given a service account, the client could look up its region elsewhere."""
    return Credentials(token)  # type: ignore[no-untyped-call]


def _with_key(request: Any, file_id: str, resource_key: str) -> Any:
    if resource_key:
        request.headers["X-Goog-Drive-Resource-Keys"] = f"{file_id}/{resource_key}"
    return request
