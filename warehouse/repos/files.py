"""The first step of a sync: store the text of the files that changed."""

from typing import Any

from warehouse.graph.languages import language_of
from warehouse.progress import Progress
from warehouse.repos.globs import path_filter
from warehouse.repos.owners import update_owners
from warehouse.repos.tree import MOST_FILE_BYTES, Tree, TreeEntry
from warehouse.settings import RepoSettings
from warehouse.store.draft import Draft
from warehouse.text.decoding import NotTextError, decode
from warehouse.text.redaction import redact
from warehouse.text.roles import role_of

BATCH_FILES = 64  # Bounds the text held in memory at once.


def update_files(draft: Draft, tree: Tree, settings: RepoSettings, progress: Progress) -> int:
    """Make `files`, `skipped_files` and `owners` describe `tree`. Returns the blobs read."""
    is_wanted = path_filter(settings)
    everything = tree.entries()
    entries = {entry.path: entry for entry in everything if is_wanted(entry.path)}
    stored = dict(draft.rows("files", ["path", "blob"]))
    stored_skips = draft.rows("skipped_files", ["path", "blob", "reason"])
    skips = {
        path: (path, entry.blob, reason)
        for path, entry in entries.items()
        if (reason := _reason_not_to_read(entry))
    }
    # What only the content can tell is remembered by blob, and not read again.
    stored |= {path: blob for path, blob, reason in stored_skips if reason not in _UNREAD.values()}
    kept = {
        path
        for path, entry in entries.items()
        if path not in skips and stored.get(path) == entry.blob
    }
    skips |= {row[0]: row for row in stored_skips if row[0] in kept}
    unread = [entry for path, entry in entries.items() if path not in kept and path not in skips]

    with draft.replacing("files", stored.keys() - kept) as add:
        rows = []
        for done, (entry, content) in enumerate(zip(unread, tree.read(unread), strict=True), 1):
            try:
                rows.append(_file_row(entry, decode(content)))
            except NotTextError as error:
                skips[entry.path] = (entry.path, entry.blob, str(error))
            if len(rows) == BATCH_FILES or done == len(unread):
                add(rows)
                rows = []
            progress("reading", done, len(unread))
    outdated = {row[0] for row in set(stored_skips) - set(skips.values())}
    draft.replace("skipped_files", outdated, sorted(set(skips.values()) - set(stored_skips)))
    update_owners(draft, tree, everything)
    return len(unread)


_UNREAD = {"symlink": "symbolic link", "submodule": "submodule", "file": "over 5 MiB"}


def _reason_not_to_read(entry: TreeEntry) -> str | None:
    readable = entry.kind == "file" and entry.size <= MOST_FILE_BYTES
    return None if readable else _UNREAD[entry.kind]


def _file_row(entry: TreeEntry, decoded: str) -> tuple[Any, ...]:
    text, redactions = redact(decoded)
    language = language_of(entry.path)
    lines = text.count("\n") + (bool(text) and not text.endswith("\n"))
    role = role_of(entry.path, text)
    name = language.name if language else None
    return (entry.path, entry.blob, entry.size, name, role, lines, redactions, text)
