"""Keeps the store in step with a folder, reading only the files that have changed."""

import os
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from hashlib import sha1
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, cast
from urllib.parse import quote

from connectors.docs.folder import Entry, content_of, list_folder
from connectors.documents import UnreadableError, read_document
from warehouse.errors import LorehouseError
from warehouse.progress import Progress
from warehouse.settings.docs import DocsSettings
from warehouse.store.source import SourceStore

if TYPE_CHECKING:
    from warehouse.documents.store import Document

READER_VERSION = 1  # Raise it when the same file would give other text.
BATCH_FILES = 250
_BATCH_BYTES = 32 << 20
_SELF_TITLED = (".md", ".markdown", ".mdx", ".docx")  # Other first headings are pages or sheets.


def probe(settings: DocsSettings) -> str:
    entries = list_folder(_root(settings))
    return f"files to read: {sum(not each.problem for each in entries.values()):,}"


def has_news(store: SourceStore) -> bool:
    settings, manifest = _settings(store), store.published()
    digest = _digest(settings, _stamps(settings, list_folder(_root(settings))))
    return not manifest or manifest.cursor.get("listing") != digest


def pull(store: SourceStore, progress: Progress) -> dict[str, int]:
    # Looking for news does without pyarrow.
    from warehouse.documents.store import replace_documents
    from warehouse.store.batches import STAMPS, committing

    settings = _settings(store)
    root = _root(settings)
    entries = list_folder(root)
    stamps, device = _stamps(settings, entries), str(root.stat().st_dev)
    with committing(store) as batch:
        stored = dict(batch.draft.rows(STAMPS, ["item", "stamp"]))
        held = {
            path
            for table in ("files", "documents", "skipped_files")  # A repair drops the stamps.
            for (path,) in batch.draft.rows(table, ["path"])
        }
        if held and not entries and batch.cursor.get("device", device) != device:
            raise LorehouseError(f"{root} is empty and on another disk than before: is it mounted?")
        unlisted = tuple(path for path in entries if path.endswith("/"))
        gone = {path for path in held - entries.keys() if not path.startswith(unlisted)}
        replace_documents(batch.draft, (), gone)
        batch.draft.replace(STAMPS, gone)
        batch.cursor.pop("listing", None)
        batch.cursor["device"] = device

    changed = [entries[path] for path in sorted(entries) if stored.get(path) != stamps[path]]
    counts = Counter(read=0, skipped=0)
    for some in _batches(changed):
        progress("reading", counts.total(), len(changed))
        counts.update(_store(store, settings, some, stamps))
    if counts.total() == len(changed):
        with committing(store) as batch:
            batch.cursor["listing"] = _digest(settings, stamps)
    return {**counts, "removed": len(gone)}


def _store(
    store: SourceStore, settings: DocsSettings, entries: list[Entry], stamps: dict[str, str]
) -> dict[str, int]:
    from warehouse.documents.store import replace_documents, skip_documents
    from warehouse.store.batches import STAMPS, committing

    documents, reasons = [], {}
    for entry in entries:
        try:
            if (content := content_of(entry)) is not None:
                documents.append(_document(settings, entry, read_document(entry.path, content)))
        except UnreadableError as error:
            reasons[entry.path] = error.reason
    done = [*(each.path for each in documents), *reasons]
    with committing(store) as batch:
        replace_documents(batch.draft, documents)
        skip_documents(batch.draft, reasons)
        batch.draft.replace(STAMPS, done, [(path, stamps[path]) for path in done])
    return {"read": len(documents), "skipped": len(reasons)}


def _document(settings: DocsSettings, entry: Entry, text: str) -> "Document":
    from warehouse.documents.store import Document

    name, first_line = PurePosixPath(entry.path), text.lstrip("\n").partition("\n")[0]
    has_title = name.suffix.lower() in _SELF_TITLED and first_line.startswith("# ")
    title = first_line[2:].strip()[:200] if has_title else name.stem
    url = f"{settings.web_url}/{quote(entry.path)}" if settings.web_url else entry.file.as_uri()
    seconds = entry.status.st_mtime if entry.status else 0
    return Document(entry.path, title, text, url, datetime.fromtimestamp(int(seconds), UTC))


def _batches(entries: list[Entry]) -> Iterator[list[Entry]]:
    batch, size = [], 0
    for entry in entries:
        batch.append(entry)
        size += entry.status.st_size if entry.status else 0
        if len(batch) == BATCH_FILES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _stamps(settings: DocsSettings, entries: dict[str, Entry]) -> dict[str, str]:
    """Each also covers the settings that a document's link is made from."""
    common = _hash((READER_VERSION, settings.location, settings.web_url))[:8]
    return {path: f"{common} {entry.stamp}" for path, entry in entries.items()}


def _digest(settings: DocsSettings, stamps: dict[str, str]) -> str:
    return _hash((settings.repo, sorted(stamps.items())))


def _hash(value: object) -> str:
    return sha1(ascii(value).encode()).hexdigest()


def _root(settings: DocsSettings) -> Path:
    return Path(os.path.realpath(Path(settings.location).expanduser()))


def _settings(store: SourceStore) -> DocsSettings:
    return cast(DocsSettings, store.workspace.settings().source(store.name))
