"""How a service's rows are stored: a batch at a time, each with the cursor that follows it."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from warehouse.aside import move_aside, new_aside
from warehouse.errors import DamagedError
from warehouse.store.draft import Draft
from warehouse.store.manifest import Segment, save_manifest
from warehouse.store.source import SourceStore
from warehouse.store.spares import is_whole
from warehouse.store.tables import TABLES

STAMPS = "stamps"  # The table that says which items need not be fetched again.

_REPORT_CONTENTS = frozenset({"test_results", "coverage_reports", "coverage_lines"})


@dataclass(frozen=True, slots=True)
class Batch:
    draft: Draft
    cursor: dict[str, str]  # Change it in place.


@contextmanager
def committing(store: SourceStore) -> Iterator[Batch]:
    """Rows and cursor are published together, or not at all. The caller holds the lock."""
    base = store.published()
    batch = Batch(Draft(store, base), dict(base.cursor) if base else {})
    yield batch
    settings = store.workspace.settings().source(store.name)
    _tie_mentions(batch.draft, getattr(settings, "repo", None))
    manifest = batch.draft.manifest(kind=settings.kind, cursor=batch.cursor)
    if not base or _filled(base.tables) != _filled(manifest.tables):
        store.publish(manifest)
    elif base.cursor != batch.cursor:  # The same version, so nothing derived falls behind.
        store.publish(replace(base, cursor=batch.cursor))


def _tie_mentions(draft: Draft, repo: str | None) -> None:
    """The view of mentions cannot read the settings, so it finds their `repo` in a table."""
    wanted = [(repo,)] if repo and draft.holds("mentions") else []
    if (stored := draft.rows("mention_ties", ["repo"])) != wanted:
        draft.replace("mention_ties", [name for (name,) in stored], wanted)


def salvage(store: SourceStore) -> Path:
    """Keep every file that can still be read, since a service may no longer have those rows.

    Returns the folder that now holds the others.
    """
    try:
        manifest = store.published()
    except DamagedError:
        return move_aside(store.workspace, store.name, store.folder)
    aside = new_aside(store.workspace, store.name)
    if manifest:
        damaged = [each for each in manifest.segments() if not is_whole(store.data_dir, each)]
        save_manifest(aside / "manifest.json", manifest)
        for segment in damaged:
            with suppress(OSError):  # It is missing, or the disk cannot read it.
                shutil.copy(store.data_dir / segment.file, aside)
        tables = {
            table: tuple(each for each in segments if each not in damaged)
            for table, segments in manifest.tables.items()
            if table != STAMPS  # They would vouch for the rows that were lost.
        }
        draft = Draft(store, replace(manifest, tables=tables))
        lost = {table for table in tables if tables[table] != manifest.tables[table]}
        _mark_emptied_reports(draft, lost)
        store.publish(draft.manifest(cursor={}))
    return aside


def _mark_emptied_reports(draft: Draft, damaged_tables: Collection[str]) -> None:
    """A report with a problem is not trusted, and is read again when it is next offered."""
    columns = list(TABLES["build_reports"].column_types())[:-1]
    reports = [dict(zip(columns, row, strict=True)) for row in draft.rows("build_reports", columns)]
    emptied = set()
    for table in _REPORT_CONTENTS.intersection(damaged_tables):
        kept = set(draft.scan(table, ["report"])[0].unique().to_pylist())
        for each in reports:
            had_rows = each["tests"] if table == "test_results" else each["format"] != "junit"
            if had_rows and not each["problem"] and each["report"] not in kept:
                each["problem"] = "its contents were in a damaged file of the store"
                emptied.add(each["build"])
    rows = [tuple(each.values()) for each in reports if each["build"] in emptied]
    draft.replace("build_reports", emptied, rows)


def _filled(tables: dict[str, tuple[Segment, ...]]) -> dict[str, tuple[Segment, ...]]:
    return {table: segments for table, segments in tables.items() if segments}
