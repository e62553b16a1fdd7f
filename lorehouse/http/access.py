"""Who is asking, and which sources exist as far as they can tell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPBearer

from lorehouse.http.backend import Backend
from lorehouse.http.guards import why_not_local
from warehouse.errors import InputError, LorehouseError
from warehouse.memory.facts import Author
from warehouse.settings import Settings
from warehouse.tokens import find_token
from warehouse.workspace import Workspace

LOCAL_AGENT = Author("localhost", "agent")  # Any program on this machine needs no token.

_BEARER = HTTPBearer(auto_error=False, description="From `lorehouse token create`.")


@dataclass(frozen=True, slots=True)
class Caller:
    workspace: Workspace
    sources: Sequence[str] | None  # None is every source.
    may_write: bool
    author: Author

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
    if header := request.headers.get("authorization"):
        scheme, _, secret = header.partition(" ")
        is_bearer = scheme.lower() == "bearer"
        if not is_bearer or not (token := find_token(backend.workspace, secret.strip())):
            raise _unauthorized("this token is unknown or revoked")
        author = Author(token.name, getattr(token, "authority", "agent"))
        caller = Caller(backend.workspace, token.sources, token.access == "write", author)
    elif backend.needs_tokens:
        raise _unauthorized("send a token, as `Authorization: Bearer TOKEN`")
    elif reason := why_not_local(request.headers):
        raise _unauthorized(f"this request needs a token, as {reason}")
    else:
        caller = Caller(backend.workspace, None, may_write=True, author=LOCAL_AGENT)
    request.state.sees_everything = caller.sources is None
    return caller


def _reader(request: Request, _documented: Annotated[object, Depends(_BEARER)]) -> Caller:
    return admit(request)


def _writer(caller: Annotated[Caller, Depends(_reader)]) -> Caller:
    if not caller.may_write:
        raise HTTPException(403, "this token may only read")
    return caller


def _unauthorized(message: str) -> HTTPException:
    return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


Reader = Annotated[Caller, Depends(_reader)]
Writer = Annotated[Caller, Depends(_writer)]
Served = Annotated[Backend, Depends(backend_of)]
