"""Who is asking, and which sources exist as far as they can tell."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPBearer

from lorehouse.http import oauth
from lorehouse.http.backend import Backend
from lorehouse.http.guards import why_not_local
from warehouse.errors import InputError, LorehouseError
from warehouse.memory.facts import Author
from warehouse.settings import Settings
from warehouse.tokens import Token, find_token
from warehouse.workspace import Workspace

LOCAL_AGENT = Author("localhost", "agent")  # Any program on this machine needs no token.

_BEARER = HTTPBearer(auto_error=False, description="From `lorehouse token create`, or OAuth.")
_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Caller:
    workspace: Workspace
    sources: Sequence[str] | None  # None is every source.
    writable: Sequence[str] | None  # Of those. None is all of them.
    author: Author

    @property
    def may_write(self) -> bool:
        return self.writable is None or bool(self.writable)

    def as_writer(self) -> "Caller":
        """For a route that writes, only the sources that may be written exist."""
        if not self.may_write:
            raise HTTPException(403, "this token may only read")
        return replace(self, sources=self.writable)

    def repos(self, named: str | None = None) -> list[str]:
        """The repositories to read: all that are visible, or the one that is named."""
        scope = self.scope(None if named is None else [named])
        repos = [x for x in current_settings(self.workspace).repos if scope is None or x in scope]
        if named is not None and not repos:
            raise InputError(f"{named} is not a repository")
        return repos

    def scope(self, asked: Sequence[str] | None = None) -> list[str] | None:
        """The sources to read. Never empty, since some operations take that to mean all."""
        settings = current_settings(self.workspace)
        visible = settings.granted_by([*settings.sources] if self.sources is None else self.sources)
        if asked is not None:
            if not asked:
                raise InputError("name at least one source, or leave the list out")
            for name in asked:
                if name not in visible:  # Whether hidden or absent, the reply is the same.
                    raise HTTPException(404, f"no source is named {name!r}")
            return list(dict.fromkeys(asked))
        if self.sources is None:
            return None
        if not visible:
            raise HTTPException(403, "this token's sources have all been removed")
        return visible


def current_settings(workspace: Workspace) -> Settings:
    try:
        return workspace.settings()
    except InputError as error:  # The administrator's mistake, not the caller's.
        raise LorehouseError(str(error)) from None


def backend_of(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


def admit(request: Request) -> Caller:
    backend = backend_of(request)
    workspace = backend.workspace
    if header := request.headers.get("authorization"):
        scheme, _, secret = header.partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            problem = "the header must be `Authorization: Bearer TOKEN`"
            raise _unauthorized(workspace, problem, had_token=True)
        caller = _bearer_of(workspace, secret.strip())
        request.state.holder = caller.author.name
    elif backend.needs_tokens:
        raise _unauthorized(workspace, "send a token, as `Authorization: Bearer TOKEN`")
    elif reason := why_not_local(request.headers):
        raise _unauthorized(workspace, f"this request needs a token, as {reason}")
    else:
        caller = Caller(workspace, None, None, LOCAL_AGENT)
    request.state.sees_everything = caller.sources is None
    return caller


def holder_of(workspace: Workspace, token: Token) -> Caller:
    writable = token.sources if token.access == "write" else ()
    return Caller(workspace, token.sources, writable, Author(token.name, token.authority))


def _bearer_of(workspace: Workspace, secret: str) -> Caller:
    if token := find_token(workspace, secret):
        return holder_of(workspace, token)
    # Ours have no dots, and a JWT has.
    if "." not in secret or not (settings := current_settings(workspace).oauth):
        raise _unauthorized(workspace, "this token is unknown or revoked", had_token=True)
    try:
        member = oauth.signed_in(settings, secret)
    except InputError as error:
        raise _unauthorized(workspace, str(error), had_token=True) from None
    except LorehouseError as error:
        _log.warning("%s", error)
        raise HTTPException(503, "the sign-in provider cannot be used now: try later") from None
    if not member:
        raise HTTPException(403, "you are signed in, but no grant in [oauth] is for you")
    # A person signed in, but it is their agent that holds the token.
    return Caller(workspace, member.readable, member.writable, Author(member.name, "agent"))


def _reader(request: Request, _documented: Annotated[object, Depends(_BEARER)]) -> Caller:
    return admit(request)


def _writer(caller: Annotated[Caller, Depends(_reader)]) -> Caller:
    return caller.as_writer()


def _unauthorized(workspace: Workspace, message: str, *, had_token: bool = False) -> HTTPException:
    settings = None
    with suppress(LorehouseError):
        settings = workspace.settings().oauth
    challenge = oauth.challenge(settings, had_token=had_token)
    return HTTPException(401, message, {"WWW-Authenticate": challenge})


Reader = Annotated[Caller, Depends(_reader)]
Writer = Annotated[Caller, Depends(_writer)]
Served = Annotated[Backend, Depends(backend_of)]
