"""Where a file can be read, and how old it is, whichever kind of source holds it."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import NamedTuple

from warehouse.permalinks import permalink
from warehouse.store.snapshot import Snapshot, literals


class Origin(NamedTuple):
    path: str
    as_of: datetime | None
    web_url: str | None  # Of a repository, or of the document itself.
    commit: str = ""
    title: str | None = None  # Of a document.

    def url(self, first: int, last: int) -> str | None:
        if not self.commit:
            return self.web_url
        return permalink(self.web_url, self.commit, self.path, first, last)


def origins_of(
    snapshot: Snapshot, files: Collection[tuple[str, str]]
) -> dict[tuple[str, str], Origin]:
    """By source and path. Files of repositories need no query."""
    found, repos = {}, snapshot.repos
    for source, path in files:
        at = repos.get(source)
        found[source, path] = (
            Origin(path, at.committed_at, at.web_url, at.commit)
            if at and at.commit
            else Origin(path, None, None)
        )
    if paths := {path for source, path in files if source not in repos}:
        sql = f"""select source, path, url, title, seconds from stored_documents
                  where path in ({literals(paths)})"""
        for source, path, url, title, seconds in snapshot.rows(sql):
            found[source, path] = Origin(path, datetime.fromtimestamp(seconds, UTC), url, "", title)
    return found
