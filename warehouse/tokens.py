"""Tokens that admit clients to the service. Only their hashes are kept."""

import hashlib
import json
import re
import secrets
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from warehouse.errors import InputError
from warehouse.memory.facts import Authority
from warehouse.state import open_state
from warehouse.workspace import Workspace

Access = Literal["read", "write"]  # Whoever may write may also read.

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._@-]{0,99}")
_SCHEMA = """create table if not exists tokens (
    name text primary key, sources text not null, access text not null, created_at text not null,
    hash text not null unique
);
create table if not exists person_tokens (hash text primary key)"""
_SELECT = "select name, sources, access, created_at, hash in person_tokens from tokens"


@dataclass(frozen=True, slots=True)
class Token:
    name: str
    sources: list[str] | None  # None is every source, now and later.
    access: Access
    created_at: datetime
    authority: Authority = "agent"  # Only a person's may decide on facts.


def create_token(
    workspace: Workspace,
    name: str,
    sources: Sequence[str] | None,
    access: Access = "read",
    authority: Authority = "agent",
) -> str:
    """Returns the secret, which cannot be shown again."""
    if not _NAME.fullmatch(name):
        raise InputError(f"{name!r} cannot name a token: use letters, digits, '.', '_', '@', '-'")
    if sources is not None and not sources:
        raise InputError("a token needs at least one source")
    settings = workspace.settings()
    for source in sources or ():
        settings.source(source)
    secret = f"lore_{secrets.token_urlsafe(32)}"
    listed = json.dumps(None if sources is None else sorted(set(sources)))
    row = (name, listed, access, datetime.now(UTC).isoformat(), hash_of(secret))
    try:
        with open_state(workspace, _SCHEMA) as database:
            database.execute("insert into tokens values (?, ?, ?, ?, ?)", row)
            if authority == "person":
                database.execute("insert into person_tokens values (?)", [hash_of(secret)])
    except sqlite3.IntegrityError:
        raise InputError(f"a token is already named {name!r}: revoke it first") from None
    return secret


def list_tokens(workspace: Workspace) -> list[Token]:
    with open_state(workspace, _SCHEMA) as database:
        return [_token(*row) for row in database.execute(f"{_SELECT} order by name")]


def find_token(workspace: Workspace, secret: str) -> Token | None:
    return token_with_hash(workspace, hash_of(secret))


def token_with_hash(workspace: Workspace, hashed: str) -> Token | None:
    with open_state(workspace, _SCHEMA) as database:
        row = database.execute(f"{_SELECT} where hash = ?", [hashed]).fetchone()
    return _token(*row) if row else None


def revoke_token(workspace: Workspace, name: str) -> None:
    with open_state(workspace, _SCHEMA) as database:
        revoke = "delete from tokens where name = ?"
        if not _NAME.fullmatch(name) or not database.execute(revoke, [name]).rowcount:
            # The name is left out, in case it is the secret that was given.
            raise InputError("no token has that name: see `lorehouse token list`")
        database.execute("delete from person_tokens where hash not in (select hash from tokens)")


def hash_of(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow hash would only slow down each request.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _token(name: str, sources: str, access: Access, created_at: str, is_person: bool) -> Token:
    created = datetime.fromisoformat(created_at)
    return Token(name, json.loads(sources), access, created, "person" if is_person else "agent")
