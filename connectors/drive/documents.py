"""Keeps the stored documents in step with the stored tree."""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial

from connectors.drive.client import Drive
from connectors.drive.content import Content, Missing, fetch, is_document, stamp_of, text_of
from connectors.drive.items import Item
from connectors.http.errors import UnavailableError
from warehouse.documents.store import Document, replace_documents, skip_documents
from warehouse.progress import Progress
from warehouse.store.batches import STAMPS, committing
from warehouse.store.draft import Draft
from warehouse.store.source import SourceStore

BATCH_FILES = 250
BATCH_CHARACTERS = 20_000_000
MOST_OUTAGES = 8  # In a row, after which Drive is taken to be down.

_BROKEN_SHORTCUT = "a shortcut to something that is deleted, or not shared with this account"

Tree = Mapping[str, Item]
_Outcomes = dict[Item, str | Missing]


def stored_tree(store: SourceStore) -> dict[str, Item]:
    rows = Draft(store, store.published()).rows("drive_items", Item._fields)
    return {row[0]: Item(*row) for row in rows}


def store_tree(draft: Draft, old: Tree, new: Tree) -> int:
    """Documents move and go with the tree, with no download. Returns how many went."""
    differing = {key for key in {*old, *new} if old.get(key) != new.get(key)}
    if differing:
        draft.replace("drive_items", differing, [new[key] for key in differing if key in new])
    wanted = {key: each for key, each in new.items() if is_document(each)}
    broken = {each.path for each in new.values() if each.target and each.target not in new}
    stamps = dict(draft.rows(STAMPS, ["item", "stamp"]))
    carried = {
        old[key].path: wanted[key]
        for key in differing & old.keys() & wanted.keys()
        if old[key].path != wanted[key].path or stamps.get(key) == stamp_of(wanted[key])
    }
    texts = draft.rows("files", ["path", "text", "redactions"], carried)
    reasons = dict(draft.rows("skipped_files", ["path", "reason"]))
    held = {path for (path,) in draft.rows("files", ["path"])}
    vacated = {
        old[key].path
        for key in differing & old.keys()
        if (key not in wanted or old[key].path != wanted[key].path)
        and (is_document(old[key]) or (old[key].target and old[key].target not in old))
    }
    stray = (held | reasons.keys()) - {each.path for each in wanted.values()} - broken
    moved = [_document(carried[path], text) for path, text, _ in texts]
    replace_documents(draft, (), vacated | stray)
    replace_documents(draft, moved)
    _note_outdated(draft, vacated | stray, {})
    skip_documents(draft, {each.path: reasons[at] for at, each in carried.items() if at in reasons})
    skip_documents(draft, dict.fromkeys(broken, _BROKEN_SHORTCUT))
    # Redacted text no longer says how many secrets it had, so it is read again.
    redacted = {carried[path].id for path, _, redactions in texts if redactions}
    if void := (stamps.keys() - wanted.keys()) | redacted:
        draft.replace(STAMPS, void)
    return len(((vacated | stray) & held) - carried.keys())


class Downloads:
    """Fetches what has no current stamp. Each batch commits with its stamps."""

    def __init__(self, drive: Drive, store: SourceStore, progress: Progress) -> None:
        self._drive, self._store, self._progress = drive, store, progress
        self.fetched = 0
        self.is_complete = True

    def run(self, tree: Tree) -> None:
        due = self._due(tree)
        batch: _Outcomes = {}
        characters = outages = 0
        try:
            contents = self._drive.each(partial(fetch, self._drive), due)
            for done, (item, content) in enumerate(zip(due, contents, strict=True), 1):
                outcome = text_of(item, content) if isinstance(content, Content) else content
                batch[item] = outcome
                self._progress("fetching documents", done, len(due))
                if isinstance(outcome, Missing) and outcome.is_outage:
                    self.is_complete = False
                    if (outages := outages + 1) >= MOST_OUTAGES:
                        raise UnavailableError(f"{outcome.reason}: sync again to go on")
                    continue
                outages = 0
                characters += len(outcome) if isinstance(outcome, str) else 0
                if len(batch) >= BATCH_FILES or characters >= BATCH_CHARACTERS:
                    full, batch, characters = batch, {}, 0
                    self._commit(full)
        finally:
            self._commit(batch)

    def _due(self, tree: Tree) -> list[Item]:
        """Files that have failed before come last, so that they cannot hold up the rest."""
        draft = Draft(self._store, self._store.published())
        stamps = dict(draft.rows(STAMPS, ["item", "stamp"]))
        due = [e for e in tree.values() if is_document(e) and stamps.get(e.id) != stamp_of(e)]
        return sorted(due, key=lambda each: (stamps.get(each.id) == "", each.path))

    def _commit(self, outcomes: _Outcomes) -> None:
        if not outcomes:
            return
        texts = {item: each for item, each in outcomes.items() if isinstance(each, str)}
        missing = {item: each for item, each in outcomes.items() if isinstance(each, Missing)}
        stamps = {item.id: stamp_of(item) for item in outcomes}
        stamps |= {item.id: "" for item, each in missing.items() if not each.is_settled}
        with committing(self._store) as batch:
            draft = batch.draft
            held = {path for (path,) in draft.rows("files", ["path"], {e.path for e in missing})}
            reasons = {item.path: each.reason for item, each in missing.items()}
            outdated = {  # A failure deletes nothing.
                item.path: f"an earlier version is kept, since {reasons.pop(item.path)}"
                for item, each in missing.items()
                if each.is_outage and item.path in held
            }
            _note_outdated(draft, {each.path for each in outcomes}, outdated)
            replace_documents(draft, [_document(item, text) for item, text in texts.items()])
            skip_documents(draft, reasons)
            if dict(draft.rows(STAMPS, ["item", "stamp"], stamps)) != stamps:
                draft.replace(STAMPS, stamps, list(stamps.items()))
        self.fetched += len(texts)


def _note_outdated(draft: Draft, paths: set[str], reasons: dict[str, str]) -> None:
    """Of `paths`, `status` will name only those in `reasons`."""
    if dict(draft.rows("partial_files", ["path", "reason"], paths)) != reasons:
        draft.replace("partial_files", paths, list(reasons.items()))


def _document(item: Item, text: str) -> Document:
    return Document(
        item.path, item.name, text, item.url, datetime.fromtimestamp(item.modified, UTC)
    )
