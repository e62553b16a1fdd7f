"""The builds of each repository's graph: which commit was indexed when. Each sync notes one."""

import time
from contextlib import suppress
from typing import NamedTuple

from warehouse.errors import LorehouseError
from warehouse.state import open_state
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace

CONFIRM_SECONDS = 3600  # A sync that finds nothing new writes no more often than this.

SCHEMA = """create table if not exists graph_builds (
    number integer primary key autoincrement, repo text not null, commit_id text not null,
    committed_at real not null, indexed_at real not null, confirmed_at real not null, links text);
    create index if not exists graph_builds_by_repo on graph_builds (repo);"""


class Build(NamedTuple):
    number: int
    commit: str
    committed_at: float
    indexed_at: float
    confirmed_at: float  # When a sync last found it to be the head.
    links: str | None  # What other repositories used of it when it was examined, if it was.


def note_sync(store: SourceStore) -> None:
    """The source is up to date now. No sync fails over this: `findings` reports the trouble."""
    with suppress(LorehouseError, OSError):
        note_build(store, confirmed_at=time.time())


def note_build(store: SourceStore, confirmed_at: float = 0) -> None:
    """Of the published version. One that is rebuilt from the same commit is the same build."""
    manifest = store.published()
    if not manifest or manifest.kind != "repo" or not manifest.commit:
        return
    indexed_at = manifest.synced_at.timestamp()
    dated = manifest.committed_at.timestamp() if manifest.committed_at else 0
    committed_at = dated if 0 < dated < indexed_at else indexed_at
    with open_state(store.workspace, SCHEMA) as database:
        number, commit, known_at = database.execute(
            "select max(number), commit_id, confirmed_at from graph_builds where repo = ?",
            (store.name,),
        ).fetchone()
        if commit != manifest.commit:
            database.execute(
                "insert into graph_builds values (null, ?, ?, ?, ?, ?, null)",
                (store.name, manifest.commit, committed_at, indexed_at, indexed_at),
            )
        elif confirmed_at >= known_at + CONFIRM_SECONDS:
            sql = "update graph_builds set confirmed_at = ? where number = ?"
            database.execute(sql, (confirmed_at, number))


def builds_of(workspace: Workspace, repo: str) -> list[Build]:
    """The last one that was examined for dead code, and those since. The oldest first."""
    if not workspace.state_file.exists():
        return []
    with open_state(workspace, SCHEMA) as database:
        rows = database.execute(
            """select number, commit_id, committed_at, indexed_at, confirmed_at, links
               from graph_builds where repo = ? order by number""",
            (repo,),
        )
        return [Build(*row) for row in rows]
