"""The documents that speak of some code."""

from collections.abc import Iterable
from typing import Protocol

import msgspec

from warehouse.store.snapshot import Snapshot, literals


class Located(Protocol):
    """A `Symbol` or a `Node`. An empty key stands for the file."""

    @property
    def repo(self) -> str: ...

    @property
    def path(self) -> str: ...

    @property
    def key(self) -> str: ...


class Mention(msgspec.Struct, frozen=True):
    title: str
    url: str | None
    source: str
    path: str
    line: int
    quote: str  # Verbatim from that line.
    target_id: str  # The symbol or file that it names.


def documents_about(
    snapshot: Snapshot, symbols: Iterable[Located], *, or_their_files: bool = True
) -> list[Mention]:
    """One for each document or pull request in the snapshot that names any of `symbols`.

    Those that name an earlier symbol come first, and those that name only a file last.
    Among equals, documents come before pull requests, and then the newest first.
    """
    symbols = list(symbols)
    places = [(f"{each.repo}:{each.path}#", each.key) for each in symbols]
    ids = [file + key for file, key in places] + [file for file, _ in places if or_their_files]
    kinds = {
        name: manifest.kind
        for name, manifest in snapshot.manifests.items()
        if manifest.kind != "sentry" and manifest.row_count("mentions")  # Frames are exacter.
    }
    if not ids or not kinds:
        return []
    pulls = literals([name for name, kind in kinds.items() if kind == "github"] or [""])
    rows = snapshot.rows(
        f"""select d.title, d.url, source, path, m.line, m.quote, m.target_id
            from mentions m join stored_documents d using (source, path)
            where source in ({literals(kinds)}) and m.target_id in ({literals(ids)})
              and m.name in ({literals(_names(snapshot, symbols))})
            order by list_position([{literals(ids)}], m.target_id), source in ({pulls}),
                     d.seconds desc, source, path, m.line"""
    )
    best: dict[tuple[str, str], Mention] = {}
    for row in rows:
        best.setdefault(row[2:4], Mention(*row))
    return list(best.values())


def _names(snapshot: Snapshot, symbols: list[Located]) -> set[str]:
    """Asking by name spares the view from resolving every other mention."""
    paths, keys = {each.path for each in symbols}, {each.key for each in symbols}
    rows = snapshot.rows(
        f"""select name from stored_symbols
            where path in ({literals(paths)}) and key in ({literals(keys)})"""
    )
    return {name for (name,) in rows} | {path.rpartition("/")[2] for path in paths}
