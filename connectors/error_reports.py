"""Reports lorehouse's own errors to Sentry: their types and places in our code, and no text."""

import logging
import os
import traceback
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from warehouse.errors import InputError, LorehouseError
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    from sentry_sdk import Client

_OUR_PACKAGES = ("lorehouse", "pipelines", "connectors", "warehouse")
_FLUSH_SECONDS = 3


class ErrorReporter(logging.Handler):
    """Sends the exceptions that are logged to it. A record's message stays here."""

    def __init__(self, client: "Client") -> None:
        super().__init__(logging.ERROR)
        self._client = client

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and record.exc_info[1]:
            self.report(record.exc_info[1], record.name)

    def report(self, error: BaseException, part: str) -> None:
        # Built from nothing, since scrubbing the SDK's own event would miss whatever it adds next.
        chain = [_described(each) for each in _causes(error)]
        self._client.capture_event(
            {"level": "error", "logger": part, "exception": {"values": chain[::-1]}}
        )

    def flush(self) -> None:
        self._client.flush(_FLUSH_SECONDS)


def open_reporter(workspace: Workspace) -> ErrorReporter | None:
    """None unless a DSN is set."""
    variable = workspace.settings().serve.sentry_dsn_env
    if not (dsn := os.environ.get(variable, "").strip()):
        return None
    try:
        return ErrorReporter(_client(dsn))
    except ValueError:
        raise InputError(f"${variable} does not hold a Sentry DSN") from None


def report_error(workspace: Workspace, error: BaseException, part: str) -> None:
    """For a process that is about to end. Trouble with reporting never hides the error itself."""
    with suppress(LorehouseError, OSError):
        if reporter := open_reporter(workspace):
            reporter.report(error, part)
            reporter.flush()


@cache
def _client(dsn: str) -> "Client":
    from sentry_sdk import Client

    return Client(
        dsn,
        release=f"lorehouse@{version('lorehouse')}",
        default_integrations=False,
        auto_enabling_integrations=False,
        auto_session_tracking=False,
        attach_stacktrace=False,
        send_client_reports=False,
        spotlight=False,
    )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def _described(error: BaseException) -> dict[str, Any]:
    frames = []
    for frame, line in traceback.walk_tb(error.__traceback__):
        module = frame.f_globals.get("__name__", "")
        frames.append(
            {
                "module": module,
                "function": frame.f_code.co_qualname,
                "lineno": line,
                "in_app": module.partition(".")[0] in _OUR_PACKAGES,
            }
        )
    kind = type(error)
    return {"type": kind.__name__, "module": kind.__module__, "stacktrace": {"frames": frames}}
