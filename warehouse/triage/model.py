"""An error as we keep it: no variables, requests, users or breadcrumbs."""

from datetime import datetime

import msgspec


class Frame(msgspec.Struct, frozen=True, kw_only=True):
    filename: str | None = None
    abs_path: str | None = None
    module: str | None = None
    function: str | None = None
    line: int | None = None
    in_app: bool | None = None
    context_line: str | None = None  # The text of that line, as it was deployed.


class Raised(msgspec.Struct, frozen=True, kw_only=True):
    type: str = ""
    message: str = ""
    frames: tuple[Frame, ...] = ()  # Oldest first, so the last one raised.


class Event(msgspec.Struct, frozen=True, kw_only=True):
    id: str = ""
    title: str = ""
    platform: str = ""
    at: datetime | None = None
    release: str | None = None
    commit: str | None = None  # The release's, if the service knows it.
    environment: str | None = None
    transaction: str | None = None  # Often the route.
    exceptions: tuple[Raised, ...] = ()  # The root cause first. Groups are left out.


class Issue(msgspec.Struct, frozen=True, kw_only=True):
    source: str | None = None  # None for an event from a file.
    id: str = ""
    short_id: str = ""
    title: str = ""
    url: str | None = None
    status: str = "unresolved"
    events: int | None = None
    users: int | None = None
    first_seen: datetime | None = None
    last_seen: datetime | None = None
    first_release: str | None = None
    event: Event | None = None  # A representative one.
    culprit: str = ""  # Where the service says it happened: a route, or a function.
    level: str = ""
    substatus: str | None = None  # Such as "new", "regressed" or "escalating".
