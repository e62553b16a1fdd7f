"""The `serve` operation: starts every part, and stops them all when told to."""

import logging
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import uvicorn
from filelock import FileLock, Timeout

from connectors.error_reports import open_reporter
from lorehouse.http.app import build_app
from lorehouse.http.backend import Backend, PartHealth
from lorehouse.http.guards import is_loopback_name
from lorehouse.service.listening import is_on_loopback, listen, url_of
from lorehouse.service.orchestrator import running_dagster
from lorehouse.service.remembering import remembering
from lorehouse.service.reviewing import reviewing
from lorehouse.service.warming import warming
from warehouse.errors import InputError, LorehouseError
from warehouse.tokens import list_tokens
from warehouse.workspace import Workspace

_LAST_REQUESTS_SECONDS = 5


@dataclass(frozen=True, slots=True)
class Started:
    api_url: str
    ui_url: str
    needs_tokens: bool
    slack: bool


def serve(
    workspace: Workspace,
    announce: Callable[[Started], None],
    *,
    host: str | None = None,
    port: int | None = None,
    ui_port: int | None = None,
) -> None:
    """Returns after SIGTERM or Ctrl-C. What is not given comes from the settings."""
    settings = workspace.settings().serve
    host = host or settings.host
    needs_tokens = settings.require_tokens or not is_loopback_name(host)
    if needs_tokens and not workspace.settings().oauth and not list_tokens(workspace):
        raise InputError(f"serving on {host} needs tokens: run `lorehouse token create NAME` first")
    with ExitStack() as stack:
        stack.enter_context(_only_service(workspace))
        stack.enter_context(_logging(workspace))
        api = stack.enter_context(listen(host, settings.port if port is None else port, "--port"))
        ui_port = settings.ui_port if ui_port is None else ui_port
        ui = stack.enter_context(listen("127.0.0.1", ui_port, "--ui-port"))
        needs_tokens |= not is_on_loopback(api)

        from lorehouse.slack.link import SlackLink

        link = SlackLink(workspace)
        bot = link if link.is_wanted else None

        def health() -> dict[str, PartHealth]:
            parts = dagster.health()
            if bot:
                problem = bot.health()
                parts["slack"] = PartHealth("down" if problem else "ok", problem=problem)
            return parts

        backend = Backend(
            workspace,
            needs_tokens,
            request_sync=lambda source: dagster.request_sync(source),
            health=health,
            slack_events=bot.handle_http if bot else None,
        )
        server = _server(backend)
        for each in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, each, signal.signal(each, server.handle_exit))
        dagster = stack.enter_context(running_dagster(workspace, ui))
        stack.enter_context(warming(workspace))
        stack.enter_context(remembering(workspace))
        stack.enter_context(reviewing(workspace))
        if bot:
            stack.callback(bot.stop)
            bot.start()
        announce(Started(url_of(api), url_of(ui), needs_tokens, bot is not None))
        server.run([api])


def _server(backend: Backend) -> uvicorn.Server:
    return uvicorn.Server(
        uvicorn.Config(
            build_app(backend),
            log_config=None,
            access_log=False,  # A query string holds the question.
            proxy_headers=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=_LAST_REQUESTS_SECONDS,
        )
    )


@contextmanager
def _only_service(workspace: Workspace) -> Iterator[None]:
    workspace.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        held = FileLock(workspace.home / "locks" / "serve.lock").acquire(blocking=False)
    except Timeout:
        raise LorehouseError(f"`lorehouse serve` is already running on {workspace.home}") from None
    with held:
        yield


@contextmanager
def _logging(workspace: Workspace) -> Iterator[None]:
    terminal = logging.StreamHandler()
    terminal.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    root = logging.getLogger()
    with ExitStack() as stack:
        for handler in filter(None, (open_reporter(workspace), terminal)):
            root.addHandler(handler)
            stack.callback(handler.flush)
            stack.callback(root.removeHandler, handler)
        yield
