"""Who is at the browser. Only pages read the cookie, so it opens neither the API nor MCP."""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from lorehouse.http.access import Caller, admit, backend_of, current_settings, holder_of
from lorehouse.http.guards import is_from_own_page
from warehouse.grants import member_of
from warehouse.memory.checking import NotAPersonError
from warehouse.memory.facts import Author
from warehouse.sessions import Session, find_session
from warehouse.tokens import token_with_hash
from warehouse.workspace import Workspace


def cookie_name(request: Request, purpose: str = "session") -> str:
    """Browsers share cookies between ports, so each workspace names its own."""
    home = bytes(backend_of(request).workspace.home.resolve())
    return f"lorehouse-{purpose}-{sha256(home).hexdigest()[:8]}"


def caller_of(workspace: Workspace, session: Session) -> Caller | None:
    """None once its token is revoked, or no grant is for its user."""
    if session.token_hash:
        token = token_with_hash(workspace, session.token_hash)
        return holder_of(workspace, token) if token else None
    settings, claims = current_settings(workspace).oauth, session.claims or {}
    if not settings or claims.get("iss") != settings.issuer:
        return None
    if not (member := member_of(settings, claims)):
        return None
    # No program was handed the token, as it is with the API.
    return Caller(workspace, member.readable, member.writable, Author(member.name, "person"))


def refuse_other_sites(request: Request) -> None:
    if request.method not in ("GET", "HEAD") and not is_from_own_page(request.headers):
        raise HTTPException(403, "this form was not sent from one of lorehouse's own pages")


def visitor(request: Request) -> Caller:
    """Without a session, the API's rules apply."""
    workspace, secret = backend_of(request).workspace, request.cookies.get(cookie_name(request))
    session = find_session(workspace, secret) if secret else None
    signed_in = caller_of(workspace, session) if session else None
    if signed_in:
        request.state.holder = signed_in.author.name
    caller = signed_in or admit(request)
    request.state.caller, request.state.has_session = caller, signed_in is not None
    request.state.sees_everything = caller.sources is None
    return caller


def may_decide(caller: Caller, repo: str) -> bool:
    """Whether to show the buttons. The operations check for themselves."""
    may_write = caller.writable is None or repo in caller.writable
    return may_write and caller.author.authority == "person"


@contextmanager
def deciding_with(request: Request, typed: str) -> Iterator[None]:
    """If the decision fails, the error page hands back what was `typed`."""
    request.state.unsaved = typed
    try:
        yield
    except NotAPersonError as error:
        raise HTTPException(403, f"{error}: see `lorehouse token create --person`") from None


Visitor = Annotated[Caller, Depends(visitor)]
