"""Signing in, with a token or through the team's provider, and signing out."""

import logging
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote, unquote, urljoin

from fastapi import APIRouter, Form, HTTPException, Query, Request, Response

from lorehouse.http import oauth
from lorehouse.http.access import backend_of, current_settings
from lorehouse.pages.rendering import go_to, own_path, render
from lorehouse.pages.visitors import caller_of, cookie_name
from warehouse.errors import LorehouseError
from warehouse.sessions import Session, end_session, keep_client, registered_client, start_session
from warehouse.tokens import hash_of

if TYPE_CHECKING:
    from connectors.oidc_sign_in import Flow

TOKEN_SECONDS = 30 * 86_400
PROVIDER_SECONDS = 8 * 3600  # The provider does not tell us when someone leaves.
_ATTEMPT_SECONDS = 600
_ATTEMPT = re.compile(r"([\w-]+):([\w-]+):([^:]+):([^:]+)", re.ASCII)

_Next = Annotated[str, Query(alias="next")]
_log = logging.getLogger(__name__)

router = APIRouter()


@router.get("/sign-in")
def form(request: Request, then: _Next = "/") -> Response:
    return _form(request, then)


@router.post("/sign-in")
def with_token(
    request: Request,
    token: Annotated[str, Form()] = "",
    then: Annotated[str, Form(alias="next")] = "/",
) -> Response:
    session = Session(token_hash=hash_of(token.strip()))
    if not caller_of(backend_of(request).workspace, session):
        return _form(request, then, "This token is unknown or revoked.")
    is_https = request.headers.get("origin", "").startswith("https:")
    return _admitted(request, session, TOKEN_SECONDS, then, is_https)


@router.get("/sign-in/provider")
def to_provider(request: Request, then: _Next = "/") -> Response:
    """The attempt lives in a cookie, so that only this browser can finish it, on any process."""
    flow, workspace = _flow(request), backend_of(request).workspace
    issuer, state, verifier = flow.settings.issuer, *(secrets.token_urlsafe(32) for _ in range(2))
    with _asking(flow):
        client = flow.settings.client_id or registered_client(workspace, issuer, flow.callback)
        if not client:
            keep_client(workspace, issuer, flow.callback, client := flow.register())
        response = go_to(flow.start(client, state, verifier))
    attempt = ":".join(quote(each, safe="") for each in (state, verifier, client, own_path(then)))
    name = cookie_name(request, "attempt")
    _set_cookie(response, name, attempt, _ATTEMPT_SECONDS, flow.callback.startswith("https:"))
    return response


@router.get("/sign-in/callback")
def from_provider(request: Request, state: str = "", code: str = "") -> Response:
    flow, name = _flow(request), cookie_name(request, "attempt")
    attempt = _ATTEMPT.fullmatch(request.cookies.get(name, ""))
    if not attempt or not secrets.compare_digest(attempt[1].encode(), state.encode()):
        return _form(request, "/", "That sign-in took too long, or began in another browser.")
    verifier, client, then = map(unquote, attempt.groups()[1:])
    if not code:
        return _form(request, then, "The provider did not sign you in.")
    with _asking(flow):
        variable = flow.settings.client_secret_env
        if not (secret := os.environ.get(variable or "")) and variable:
            raise LorehouseError(f"needs the client's secret, but {variable} is not set")
        token = flow.finish(client, secret, code, verifier)
        session = Session(claims=oauth.claims_of(flow.settings, token))
    if not caller_of(backend_of(request).workspace, session):
        return _form(request, then, "You signed in, but no grant in [oauth] is for you.")
    is_https = flow.callback.startswith("https:")
    response = _admitted(request, session, PROVIDER_SECONDS, then, is_https)
    response.delete_cookie(name)
    return response


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    _end_present_session(request)
    response = go_to("/sign-in")
    response.delete_cookie(cookie_name(request))
    return response


def _form(request: Request, then: str, problem: str | None = None) -> Response:
    backend = backend_of(request)
    settings = current_settings(backend.workspace).oauth
    return render(
        request,
        "sign_in",
        403 if problem else 200,
        then=own_path(then),
        problem=problem,
        # By the name that the provider returns to, or the attempt's cookie would not be sent.
        provider=settings and urljoin(settings.resource, "/sign-in/provider"),
        is_optional=not backend.needs_tokens,
    )


def _admitted(
    request: Request, session: Session, seconds: int, then: str, is_https: bool
) -> Response:
    _end_present_session(request)
    secret = start_session(backend_of(request).workspace, session, seconds)
    response = go_to(own_path(then))
    _set_cookie(response, cookie_name(request), secret, seconds, is_https)
    return response


def _end_present_session(request: Request) -> None:
    if secret := request.cookies.get(cookie_name(request)):
        end_session(backend_of(request).workspace, secret)


def _set_cookie(response: Response, name: str, value: str, seconds: int, is_https: bool) -> None:
    # Lax, so that a link from a chat or from the provider arrives signed in. No GET writes.
    response.set_cookie(name, value, seconds, secure=is_https, httponly=True, samesite="lax")


def _flow(request: Request) -> "Flow":
    from connectors.oidc_sign_in import Flow

    if not (settings := current_settings(backend_of(request).workspace).oauth):
        raise HTTPException(404, "OAuth is off, as the settings have no [oauth]")
    return Flow(settings, urljoin(settings.resource, "/sign-in/callback"))


@contextmanager
def _asking(flow: "Flow") -> Iterator[None]:
    try:
        yield
    except LorehouseError as error:
        _log.warning("signing in at %s failed: %s", flow.settings.issuer, error)
        problem = "the sign-in provider cannot be used now: the service's log says why"
        raise HTTPException(503, problem) from None
