"""Browsers that have signed in. They are kept on disk, so that any process can admit them."""

import json
import secrets
import time
from dataclasses import dataclass

from warehouse.grants import Claims
from warehouse.state import open_state
from warehouse.tokens import hash_of
from warehouse.workspace import Workspace

_SCHEMA = """create table if not exists sessions (
    hash text primary key, token_hash text, claims text, ends_at real not null
);
create table if not exists provider_clients (
    issuer text, callback text, id text not null, primary key (issuer, callback)
)"""


@dataclass(frozen=True, slots=True)
class Session:
    """What was shown at sign-in, and no rights: those are worked out afresh for each request."""

    token_hash: str | None = None
    claims: Claims | None = None  # As the team's provider signed them.


def start_session(workspace: Workspace, session: Session, seconds: float) -> str:
    """Returns the secret for the browser's cookie. Only its hash is kept."""
    secret, now = secrets.token_urlsafe(32), time.time()
    row = (hash_of(secret), session.token_hash, json.dumps(session.claims), now + seconds)
    with open_state(workspace, _SCHEMA) as database:
        database.execute("delete from sessions where ends_at <= ?", [now])
        database.execute("insert into sessions values (?, ?, ?, ?)", row)
    return secret


def find_session(workspace: Workspace, secret: str) -> Session | None:
    query = "select token_hash, claims from sessions where hash = ? and ends_at > ?"
    with open_state(workspace, _SCHEMA) as database:
        row = database.execute(query, [hash_of(secret), time.time()]).fetchone()
    return Session(row[0], json.loads(row[1])) if row else None


def end_session(workspace: Workspace, secret: str) -> None:
    with open_state(workspace, _SCHEMA) as database:
        database.execute("delete from sessions where hash = ?", [hash_of(secret)])


def registered_client(workspace: Workspace, issuer: str, callback: str) -> str | None:
    """The id that the provider gave the pages when they registered themselves."""
    query = "select id from provider_clients where issuer = ? and callback = ?"
    with open_state(workspace, _SCHEMA) as database:
        row = database.execute(query, [issuer, callback]).fetchone()
    return row[0] if row else None


def keep_client(workspace: Workspace, issuer: str, callback: str, client_id: str) -> None:
    row = (issuer, callback, client_id)
    with open_state(workspace, _SCHEMA) as database:
        database.execute("insert or replace into provider_clients values (?, ?, ?)", row)
