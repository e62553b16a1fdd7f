"""The `serve` operation: starts every part, and stops them all when told to."""

import signal
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from lorehouse.http.app import build_app
from lorehouse.http.backend import Backend, PartHealth
from lorehouse.http.guards import is_loopback_name
from lorehouse.service.connections import web_server
from lorehouse.service.leading import Replica
from lorehouse.service.listening import is_on_loopback, listen, url_of
from lorehouse.service.logs import service_logging
from lorehouse.service.orchestrator import request_sync
from lorehouse.service.warming import warming
from pipelines.cluster.addresses import require_setup
from warehouse.errors import InputError
from warehouse.tokens import list_tokens
from warehouse.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Started:
    api_url: str
    ui_url: str | None  # Only the leader has one.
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
    if cluster := workspace.settings().cluster:
        require_setup(cluster)
    host = host or settings.host
    needs_tokens = settings.require_tokens or not is_loopback_name(host)
    if needs_tokens and not workspace.settings().oauth and not list_tokens(workspace):
        raise InputError(f"serving on {host} needs tokens: run `lorehouse token create NAME` first")
    with ExitStack() as stack:
        stack.enter_context(service_logging(workspace))
        api = stack.enter_context(listen(host, settings.port if port is None else port, "--port"))
        replica = Replica(workspace, settings.ui_port if ui_port is None else ui_port)
        needs_tokens |= not is_on_loopback(api)

        from lorehouse.slack.link import SlackLink

        link = SlackLink(workspace)
        bot = link if link.is_wanted else None

        def health() -> dict[str, PartHealth]:
            parts = replica.health()
            if bot:
                problem = bot.health()
                parts["slack"] = PartHealth("down" if problem else "ok", problem=problem)
            return parts

        backend = Backend(
            workspace,
            needs_tokens,
            request_sync=partial(request_sync, workspace),
            health=health,
            slack_events=bot.handle_http if bot else None,
            role=replica.role,
            settings=settings,
        )
        server = web_server(build_app(backend), settings)
        for each in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, each, signal.signal(each, server.handle_exit))
        stack.enter_context(replica.running())
        stack.enter_context(warming(workspace))
        if bot:
            stack.callback(bot.stop)
            bot.start()
        ui_url = replica.dagster.ui_url if replica.dagster else None
        announce(Started(url_of(api), ui_url, needs_tokens, bot is not None))
        server.run([api])
