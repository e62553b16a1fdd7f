"""The issues that webhooks have named, which the next sync asks Sentry about.

A hint is an empty file, so that leaving one never waits for a sync that holds the source's lock.
"""

import re
from pathlib import Path

from warehouse.store.source import SourceStore


def leave_hint(store: SourceStore, issue_id: str) -> None:
    if re.fullmatch("[0-9]{1,20}", issue_id):
        _folder(store).mkdir(parents=True, exist_ok=True)
        (_folder(store) / issue_id).touch()


def hints(store: SourceStore) -> dict[str, int]:
    """Each id, with the time that it was last named."""
    return {each.name: each.stat().st_mtime_ns for each in _folder(store).glob("[0-9]*")}


def forget_hints(store: SourceStore, followed: dict[str, int]) -> None:
    """One that was named again in the meantime stays."""
    for issue_id, _ in followed.items() & hints(store).items():
        (_folder(store) / issue_id).unlink(missing_ok=True)


def _folder(store: SourceStore) -> Path:
    return store.folder / "hints"
