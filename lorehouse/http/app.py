"""Puts the routes together."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import get_args

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response

from lorehouse.http import (
    builds,
    context,
    decisions,
    documents,
    findings,
    graph,
    mcp,
    memory,
    oauth,
    questions,
    reference,
    review,
    selection,
    sources,
    webhooks,
    wiki,
)
from lorehouse.http.access import admit, backend_of, current_settings
from lorehouse.http.backend import Backend, PartHealth, Role, State
from lorehouse.http.parameters import refuse_unknown_parameters
from lorehouse.http.replies import explain_failures, reply, returning
from lorehouse.http.sizes import SizeLimits
from lorehouse.http.traffic import TrafficLimits
from lorehouse.pages import site
from warehouse.errors import LorehouseError

_API = (
    *(questions, documents, graph, context, memory, selection, builds),
    *(findings, decisions, review, wiki, sources, webhooks),
)

# These use asyncio's threads, not FastAPI's, so that they never queue behind slow questions.
_service = APIRouter(tags=["Service"])


@dataclass(frozen=True, slots=True)
class Health:
    state: State
    parts: dict[str, PartHealth]
    role: Role


@dataclass(frozen=True, slots=True)
class Ready:
    role: Role


def build_app(backend: Backend) -> FastAPI:
    app = FastAPI(title="lorehouse", version=version("lorehouse"), openapi_url=None)
    app.state.backend = backend
    checks = [Depends(refuse_unknown_parameters)]
    for module in _API:
        app.include_router(module.router, prefix="/v1", dependencies=checks)
    app.include_router(_service)
    app.include_router(mcp.router)
    app.include_router(reference.router)
    app.include_router(site.router)
    app.add_middleware(SizeLimits)
    app.add_middleware(TrafficLimits, backend.settings)
    explain_failures(app, site.failure_page)
    return app


@_service.get("/health", responses=returning(Health))
async def health(request: Request) -> Response:
    """200 when every part is at work, else 503. Needs no token."""
    return await asyncio.to_thread(_health, request)


@_service.get("/ready", responses=returning(Ready))
async def ready(request: Request) -> Response:
    """200 whenever this replica takes requests, even while Dagster starts. For a load balancer."""
    return reply(Ready(backend_of(request).role()))


@_service.post("/slack/events", include_in_schema=False)
async def slack_events(request: Request) -> Response:
    if not (handle := backend_of(request).slack_events):
        raise HTTPException(404, "Slack is off, as its tokens are not set")
    status, headers, body = await asyncio.to_thread(handle, await request.body(), request.headers)
    return Response(body, status, headers)


@_service.get(oauth.METADATA_PATH + "{_resource:path}", include_in_schema=False)
def protected_resource(request: Request) -> Response:
    if not (settings := current_settings(backend_of(request).workspace).oauth):
        raise HTTPException(404, "OAuth is off, as the settings have no [oauth]")
    return reply(oauth.metadata(settings))


def _health(request: Request) -> Response:
    backend = backend_of(request)
    parts = dict(backend.health())
    try:
        backend.workspace.settings()
    except LorehouseError as error:
        parts["settings"] = PartHealth("down", problem=str(error))
    sees_everything = False
    with suppress(HTTPException, LorehouseError):
        sees_everything = admit(request).sources is None
    if not sees_everything:
        parts = {name: replace(part, problem=None) for name, part in parts.items()}
    states: list[State] = ["ok", *(part.state for part in parts.values())]
    worst = max(states, key=get_args(State).index)
    return reply(Health(worst, parts, backend.role()), 200 if worst == "ok" else 503)
