"""Stores a document as a file, so that search, embeddings and answers need know nothing more."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from hashlib import sha1
from typing import Any, NamedTuple

from warehouse.documents.spotting import spot_mentions
from warehouse.search.chunks import HEADING_SEPARATOR, SECTION, Chunk, chunk_file
from warehouse.store.draft import Draft
from warehouse.text.redaction import redact

_TABLES = ("files", "chunks", "documents", "mentions")
_LONGEST_TITLE = 120  # In a chunk's name.


class Document(NamedTuple):
    path: str  # Unique in its source, and shown to people.
    title: str
    text: str  # Markdown, which is cut into chunks at its headings.
    url: str | None
    changed_at: datetime
    role: str = "docs"  # One of those that ranking knows.


def replace_documents(
    draft: Draft,
    documents: Iterable[Document],
    removed: Collection[str] = (),
    *,
    with_mentions: bool = True,
) -> int:
    """Returns how many differ from what was stored. None of the paths is skipped any longer.

    What is `removed` is erased: no file of the new version, nor of its index, will hold it.
    """
    given = {each.path: each for each in documents}
    stored = dict(draft.rows("files", ["path", "blob"], given))
    # A repair may have kept a document's text, and lost its other rows.
    described, chunked, linked = (
        {path for (path,) in draft.rows(table, ["path"], given)}
        for table in ("documents", "chunks", "mentions")
    )
    rows: dict[str, list[tuple[Any, ...]]] = {table: [] for table in _TABLES}
    for path, each in given.items():
        text, redactions = redact(_storable(each.text))
        title = cleaned(each.title)
        blob = sha1(repr((text, title, each.url, each.changed_at, each.role)).encode()).hexdigest()
        is_whole = path in described and (path in chunked or not text.strip())
        is_stale = stored.get(path) != blob or not is_whole
        is_spotted = with_mentions and (is_stale or path not in linked)
        mentions = spot_mentions(text) if is_spotted else []
        if is_stale or mentions:
            size, lines = len(text.encode()), text.rstrip("\n").count("\n") + 1
            rows["files"].append((path, blob, size, None, each.role, lines, redactions, text))
            rows["chunks"] += [(path, *chunk) for chunk in _chunks(title, text)]
            rows["mentions"] += [(path, *mention) for mention in mentions]
            rows["documents"].append((path, title, each.url, int(each.changed_at.timestamp())))
    if removed and draft.rows("files", ["path"], set(removed) - given.keys()):
        draft.erase()
    outdated = {*removed, *(row[0] for row in rows["files"])}
    for table, new in rows.items() if outdated else ():
        draft.replace(table, outdated, new)
    if cleared := draft.rows("skipped_files", ["path"], {*given, *removed}):
        draft.replace("skipped_files", {path for (path,) in cleared})
    return len(rows["files"])


def skip_documents(draft: Draft, reasons: Mapping[str, str]) -> None:
    """Name these paths in `status`, and drop what they held. `replace_documents` undoes it."""
    stored = dict(draft.rows("skipped_files", ["path", "reason"], reasons))
    given = {path: cleaned(reason) for path, reason in reasons.items()}
    if new := {path: reason for path, reason in given.items() if stored.get(path) != reason}:
        replace_documents(draft, (), new)
        draft.replace("skipped_files", (), [(path, "", reason) for path, reason in new.items()])


def cleaned(text: str) -> str:
    """Text from a service, without its secrets and fit to be stored."""
    return redact(_storable(text))[0]


def _chunks(title: str, text: str) -> list[Chunk]:
    """Named by title and heading, so that both are searched, and a citation reads well."""
    title = " ".join(title.split())[:_LONGEST_TITLE]
    named = []
    for chunk in chunk_file("document.md", text, []):
        is_titled = f"{chunk.name}{HEADING_SEPARATOR}".startswith(title + HEADING_SEPARATOR)
        steps = [chunk.name] if is_titled else [title, chunk.name]
        named.append(chunk._replace(kind=SECTION, name=HEADING_SEPARATOR.join(filter(None, steps))))
    return named


def _storable(text: str) -> str:
    """JSON can carry half of a surrogate pair, and the index keeps NUL as its separator."""
    return text.replace("\r\n", "\n").replace("\0", "").encode(errors="replace").decode()
