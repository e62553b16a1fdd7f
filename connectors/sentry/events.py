"""Reads an event in either of Sentry's shapes: the REST API's, or the raw one that SDKs send.

Only what is named here is kept. Every field is optional, and may be of the wrong type.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from connectors.sentry import privacy
from connectors.sentry.privacy import Scrubber
from warehouse.errors import InputError
from warehouse.triage.model import Event, Frame, Raised

Json = dict[str, Any]

_MOST_EXCEPTIONS = 10
_MOST_FRAMES = 100
_MOST_MESSAGE = 2000
_TELLTALES = ("entries", "exception", "threads", "stacktrace", "logentry", "eventID", "event_id")
_PRIVATE_NAME = re.compile(r"(?i)passw|secret|token|auth|cookie|session|api.?key|email|phone")


def read_event(document: object) -> Event:
    if not isinstance(document, dict) or not any(key in document for key in _TELLTALES):
        raise InputError("this is not a Sentry event: it has no id, exception or stack trace")
    parts = document | {
        _text(entry, "type"): entry.get("data") for entry in _values(document.get("entries"))
    }
    scrubber = Scrubber(_private_values(parts))
    tags, release = _pairs(document.get("tags")), _object(document.get("release"))
    exceptions = _exceptions(parts, scrubber)
    version = _text(document, "release") or _text(release, "version") or _text(tags, "release")
    environment = _text(document, "environment") or _text(tags, "environment")
    transaction = _text(document, "transaction") or _text(tags, "transaction")
    title = _text(document, "title") or _title(exceptions) or _message(parts)
    return Event(
        id=privacy.name(_text(document, "eventID", "event_id")),
        title=scrubber.line(title),
        platform=privacy.name(_text(document, "platform")),
        at=moment(document.get("dateCreated") or document.get("timestamp")),
        release=privacy.name(version) or None,
        commit=commit_id(_object(release.get("lastCommit")).get("id")),
        environment=privacy.name(environment) or None,
        transaction=scrubber.line(transaction) or None,
        exceptions=exceptions,
    )


def moment(value: object) -> datetime | None:
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, str):
            found = datetime.fromisoformat(value)
            return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
        if isinstance(value, int | float):
            return datetime.fromtimestamp(value, UTC)
    return None


def commit_id(value: object) -> str | None:
    """Anything else could be taken by git for an option or an expression."""
    is_id = isinstance(value, str) and re.fullmatch("[0-9a-fA-F]{7,64}", value)
    return str(value).lower() if is_id else None


def _exceptions(parts: Json, scrubber: Scrubber) -> tuple[Raised, ...]:
    values = _values(parts.get("exception"))
    bugs = [x for x in values if not _object(x.get("mechanism")).get("is_exception_group")]
    threads = _values(parts.get("threads"))
    threads.sort(key=lambda each: (not each.get("crashed"), not each.get("current")))
    found = []
    for value in (bugs or values)[:_MOST_EXCEPTIONS]:
        thread = value.get("thread_id", value.get("threadId"))
        own = [each for each in threads if thread is not None and each.get("id") == thread]
        found.append(
            Raised(
                type=scrubber.line(_text(value, "type")),
                message=scrubber.prose(_text(value, "value"), _MOST_MESSAGE),
                frames=_first_stack([value, *own]),
            )
        )
    if any(each.frames for each in found) or not (frames := _first_stack([parts, *threads])):
        return tuple(found)
    last = found.pop() if found else Raised(message=scrubber.prose(_message(parts), _MOST_MESSAGE))
    return (*found, Raised(type=last.type, message=last.message, frames=frames))


def _first_stack(holders: list[Json]) -> tuple[Frame, ...]:
    for holder in holders:
        if frames := _values(_object(holder.get("stacktrace")).get("frames")):
            if len(frames) > _MOST_FRAMES:  # Recursion fills the middle.
                frames = frames[: _MOST_FRAMES // 4] + frames[-3 * _MOST_FRAMES // 4 :]
            return tuple(map(_frame, frames))
    return ()


def _frame(frame: Json) -> Frame:
    line, in_app = frame.get("lineNo", frame.get("lineno")), frame.get("inApp", frame.get("in_app"))
    line = line if type(line) is int and 0 < line < 1 << 31 else None
    around = (each for each in _list(frame.get("context")) if len(_list(each)) == 2)
    source = next((text for number, text in around if number == line), frame.get("context_line"))
    return Frame(
        filename=privacy.name(_text(frame, "filename")) or None,
        abs_path=privacy.name(_text(frame, "absPath", "abs_path")) or None,
        module=privacy.name(_text(frame, "module")) or None,
        function=privacy.name(_text(frame, "function")) or None,
        line=line,
        in_app=in_app if isinstance(in_app, bool) else None,
        context_line=privacy.code(source) if isinstance(source, str) else None,
    )


def _title(exceptions: tuple[Raised, ...]) -> str:
    """Sentry names an event for its outermost exception."""
    last = exceptions[-1] if exceptions else Raised()
    return ": ".join(filter(None, (last.type, last.message.partition("\n")[0])))


def _message(parts: Json) -> str:
    logged = (_object(parts.get(key)) for key in ("logentry", "message"))
    texts = (_text(each, "formatted", "message") for each in logged)
    return next(filter(None, texts), _text(parts, "message"))


def _private_values(parts: Json) -> Iterator[str]:
    """What is dropped with the user and the request is often repeated in a message."""
    user, request = _object(parts.get("user")), _object(parts.get("request"))
    yield from (_text(user, key) for key in ("email", "username", "name", "ip_address"))
    cookies = _pairs(request.get("cookies")).values()
    yield from (each for each in cookies if isinstance(each, str) and len(each) >= 12)
    named = [_pairs(request.get(key)) for key in ("headers", "data", "query")]
    for value in _values(parts.get("exception")):
        frames = _values(_object(value.get("stacktrace")).get("frames"))
        named += (_object(each.get("vars")) for each in frames)
    for key, value in (pair for each in named for pair in each.items()):
        if isinstance(value, str) and len(value) >= 6 and _PRIVATE_NAME.search(key):
            yield value.removeprefix("Bearer ").strip("'\"")


def _pairs(value: object) -> Json:
    """An object, `[[key, value]]` or `[{key, value}]`."""
    pairs = (
        [each.get("key"), each.get("value")] if isinstance(each, dict) else _list(each)
        for each in _list(value)
    )
    return _object(value) or {str(pair[0]): pair[1] for pair in pairs if len(pair) == 2}


def _values(value: object) -> list[Json]:
    """A list of objects, bare or under `values`."""
    items = _list(value) or _list(_object(value).get("values"))
    return [each for each in items if isinstance(each, dict)]


def _text(holder: Json, *keys: str) -> str:
    return next((each for key in keys if isinstance(each := holder.get(key), str) and each), "")


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
