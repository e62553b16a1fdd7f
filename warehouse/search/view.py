"""The index as it would be if it had caught up with one snapshot.

A sync publishes a source and then indexes it. In between, the old chunks of changed files are
hidden, and the new ones are indexed in memory. So whatever a view finds is in the snapshot.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from threading import Lock

from tantivy import Index, Searcher

from warehouse.errors import NotIndexedError
from warehouse.search.chunks import Chunk
from warehouse.search.layout import SCHEMA, File, FileContent, file_documents, with_analyzer
from warehouse.search.reader import Reader, file_keys, stamps
from warehouse.search.words import all_spaced
from warehouse.store.snapshot import Snapshot

_RUN_SYNC = "run `lorehouse sync`"
_MOST_FRESH_BYTES = 4_000_000
_VIEWS_REMEMBERED = 32
_SMALLEST_WRITER_BYTES = 15_000_000


@dataclass(frozen=True, slots=True)
class View:
    readers: list[Reader]
    sources: list[str]
    notes: list[str]
    incomplete: list[str]  # Sources with changed files that no reader holds.
    codes: dict[str, str]  # What cut each source into chunks, where the readers agree on that.


_recent: dict[tuple[Searcher, object, object], View] = {}
_building = Lock()


def view_of(searcher: Searcher, snapshot: Snapshot) -> View:
    """Built once for each scope and state, however many threads ask for it during a sync."""
    versions = frozenset((name, each.version) for name, each in snapshot.manifests.items())
    key = (searcher, versions, frozenset(snapshot.unsynced))
    if view := _recent.get(key):
        return view
    with _building:
        if key not in _recent:
            view = _built(searcher, snapshot)
            # An old searcher keeps deleted files on the disk.
            for other in list(_recent):
                if other[0] is not searcher or len(_recent) >= _VIEWS_REMEMBERED:
                    del _recent[other]
            _recent[key] = view
        return _recent[key]


def _built(searcher: Searcher, snapshot: Snapshot) -> View:
    indexed = stamps(searcher)
    sources = sorted(snapshot.manifests.keys() & indexed.keys())
    absent = sorted({*snapshot.unsynced, *snapshot.manifests} - {*sources})
    if not sources:
        raise not_indexed(absent)
    notes = [f"{name} is not indexed yet and was not searched: {_RUN_SYNC}" for name in absent]
    hidden: list[int] = []
    fresh: list[FileContent] = []
    incomplete = []
    for source in sources:
        if indexed[source].version == snapshot.manifests[source].version:
            continue
        gone, sizes = _changes(searcher, snapshot, source)
        hidden += gone
        if sum(sizes.values()) <= _MOST_FRESH_BYTES:
            fresh += _contents(snapshot, source, list(sizes))
            outcome = "its changed files were searched directly"
        else:
            incomplete.append(source)
            outcome = f"{len(sizes)} changed files were not searched"
        notes.append(f"the search index lags behind {source}; {outcome}: {_RUN_SYNC}")
    readers = [Reader(searcher, sources, hidden)]
    if fresh:
        readers.append(Reader(_index_in_memory(fresh), sources))
    codes = {
        source: indexed[source].code
        for source in sources
        if indexed[source].code == snapshot.manifests[source].inputs.get("code", "")
    }
    return View(readers, sources, notes, incomplete, codes)


def not_indexed(sources: Sequence[str]) -> NotIndexedError:
    if not sources:
        return NotIndexedError("there is no source to search: run `lorehouse add repo PATH`")
    return NotIndexedError(f"the search index of {', '.join(sources)} is not built: {_RUN_SYNC}")


def _changes(
    searcher: Searcher, snapshot: Snapshot, source: str
) -> tuple[set[int], dict[File, int]]:
    """The keys that the index should not hold, and the sizes of the files that it lacks."""
    held = file_keys(searcher, source)
    rows = snapshot.rows("select path, blob, role, size from files where source = ?", [source])
    sizes = {File(source, path, blob, role): size for path, blob, role, size in rows}
    lacking = {file: size for file, size in sizes.items() if file.key not in held}
    return held - {file.key for file in sizes}, lacking


def _contents(snapshot: Snapshot, source: str, files: Sequence[File]) -> list[FileContent]:
    if not files:
        return []
    paths = [file.path for file in files]
    wanted = f"source = ? and path in ({', '.join('?' * len(paths))})"
    texts = dict(snapshot.rows(f"select path, text from files where {wanted}", [source, *paths]))
    chunks = defaultdict(list)
    for path, *chunk in snapshot.rows(
        f"select path, {', '.join(Chunk._fields)} from chunks where {wanted}", [source, *paths]
    ):
        chunks[path].append(Chunk(*chunk))
    return [FileContent(file, texts[file.path], chunks[file.path]) for file in files]


def _index_in_memory(contents: Sequence[FileContent]) -> Searcher:
    index = with_analyzer(Index(SCHEMA))
    index.config_reader("manual")
    with index.writer(_SMALLEST_WRITER_BYTES, 1) as writer:
        for document in file_documents(contents, all_spaced):
            writer.add_document(document)
    index.reload()
    return index.searcher()
