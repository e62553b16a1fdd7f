"""The `documents` operation."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

import msgspec

from warehouse.errors import NotIndexedError
from warehouse.store.snapshot import Snapshot, literals, read
from warehouse.workspace import Workspace

_KINDS = ("docs", "drive")


class Listed(msgspec.Struct, frozen=True):
    source: str
    path: str
    title: str
    url: str | None
    changed_at: datetime
    mentions: list[str]  # The ids of the symbols and files that it names.


class Documents(msgspec.Struct, frozen=True):
    documents: list[Listed]  # The newest first.
    total: int  # Those past the limit included.
    notes: list[str]


def list_documents(
    workspace: Workspace, text: str = "", *, scope: Sequence[str] | None = None, limit: int = 50
) -> Documents:
    """The documents of folders and Drive with each word of `text` in their title or path."""
    return read(workspace, scope, partial(_list, text.lower().split(), limit))


def _list(words: list[str], limit: int, snapshot: Snapshot) -> Documents:
    settings = snapshot.workspace.settings()
    sources = [name for name, each in snapshot.manifests.items() if each.kind in _KINDS]
    waiting = [name for name in snapshot.unsynced if settings.source(name).kind in _KINDS]
    notes = [f"{name} is not indexed yet: run `lorehouse sync`" for name in waiting]
    if not sources:
        advice = "no source here holds documents: run `lorehouse add docs DIR` or `add drive URL`"
        raise NotIndexedError(notes[0] if notes else advice)
    if skipped := sum(snapshot.manifests[name].row_count("skipped_files") for name in sources):
        notes.append(f"{skipped:,} skipped: see `lorehouse status`")
    matching = " and contains(lower(title || ' ' || path), ?)" * len(words)
    rows = snapshot.rows(
        f"""select source, path, title, url, seconds, coalesce(ids, []), count(*) over ()
            from stored_documents
            left join (select source, path, list(distinct target_id order by target_id) as ids
                       from mentions group by all) using (source, path)
            where source in ({literals(sources)}){matching}
            order by seconds desc, source, path limit {limit:d}""",
        words,
    )
    documents = [
        Listed(source, path, title, url, datetime.fromtimestamp(seconds, UTC), ids)
        for source, path, title, url, seconds, ids, _ in rows
    ]
    return Documents(documents, rows[0][-1] if rows else 0, notes)
