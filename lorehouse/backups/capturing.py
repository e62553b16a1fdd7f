"""Copies a workspace part by part, each as it was at one moment, while others write to it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from lorehouse.backups.copying import Copy
from lorehouse.memory.pairings import pairings_lock
from lorehouse.memory.shelves import Shelf
from warehouse.embeddings.store import VectorStore
from warehouse.errors import DamagedError, InputError
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace

_How = Callable[[Copy, str], None]
_Guard = AbstractContextManager[None]

_TRIES_WITHOUT_LOCK = 3
_SEGMENT_SUFFIXES = (".parquet", ".bin")
_SETTINGS, _MEMORY, _PAIRINGS = "lorehouse.toml", "memory", "worktrees.json"
_BRANCHES = "memory/.branches"


def capture(copy: Copy) -> Iterator[str]:
    """Yields each part's name once `copy` holds that part, and no other.

    What refers to something comes before it: the settings, then the state, then a source's commit,
    and only then the mirror that holds that commit and the notes that were made from it.
    """
    apart = (_SETTINGS, _MEMORY, _PAIRINGS, *_BY_SOURCE)
    # Listed first, so that a source that is added meanwhile is never stored without its settings.
    plan: list[tuple[str, _How]] = [(_SETTINGS, _any)]
    plan += [(each, _any) for each in copy.children() if each not in apart]
    plan += [(each, how) for folder, how in _BY_SOURCE.items() for each in copy.children(folder)]
    for name, how in (*plan, (_MEMORY, _memory)):
        copy.clear()
        how(copy, name)
        yield name


def _any(copy: Copy, name: str, guard: _Guard | None = None) -> None:
    if not (copy.original.home / name).is_dir():
        copy.refresh(name)
    elif not _settled(copy, name):
        with guard or nullcontext():
            copy.refresh(name)


def _settled(copy: Copy, name: str, where: Callable[[str], bool] = lambda name: True) -> bool:
    """Once a pass finds nothing new, the copy is of one moment, as after a crash."""
    return not all(copy.refresh(name, where) for _ in range(1 + _TRIES_WITHOUT_LOCK))


def _mirror(copy: Copy, name: str) -> None:
    _any(copy, name, SourceStore(copy.original, Path(name).stem).lock())


def _tables(copy: Copy, name: str) -> None:
    _one_version(copy, name, SourceStore)


def _vectors(copy: Copy, name: str) -> None:
    _one_version(copy, name, VectorStore)


def _one_version(copy: Copy, name: str, kind: type[SourceStore | VectorStore]) -> None:
    """The manifest, then the files that it names, and again if collection took one meanwhile."""
    original, copied = (kind(each, Path(name).name) for each in (copy.original, copy.workspace))
    folder = copied.data_dir if isinstance(copied, SourceStore) else copied.folder
    prefix = folder.relative_to(copy.workspace.home)
    guards: list[_Guard] = [*[nullcontext()] * _TRIES_WITHOUT_LOCK, original.lock()]
    for guard in guards:
        with guard:
            _settled(copy, name, lambda each: not each.endswith(_SEGMENT_SUFFIXES))
            try:
                manifest = copied.published()
            except DamagedError:
                copy.refresh(name)  # Nothing says which files count.
                return
            named = {f"{prefix}/{x.file}" for x in manifest.segments()} if manifest else set()
            copy.refresh(name, named.__contains__)
        if named.issubset(copy.names()):
            break
    for each in copy.names():
        if each.startswith(f"{prefix}/") and each.endswith(_SEGMENT_SUFFIXES) and each not in named:
            copy.drop(each)


def _memory(copy: Copy, name: str) -> None:
    """Writers wait only for a second pass, which copies what changed during the first."""
    for each in copy.children(name):
        copy.refresh(each)
    with pairings_lock(copy.original):
        copy.refresh(_PAIRINGS)
        found = (*copy.children(name), *copy.children(_BRANCHES))
        for repo in sorted({Path(each).name for each in found if each != _BRANCHES}):
            with _shelf_lock(copy.original, repo):
                copy.refresh(f"{name}/{repo}")
                copy.refresh(f"{_BRANCHES}/{repo}")


def _shelf_lock(workspace: Workspace, repo: str) -> _Guard:
    try:
        return Shelf(workspace, repo).lock()
    except InputError:
        return nullcontext()  # No repository has such a name, so we never write there.


_BY_SOURCE: dict[str, _How] = {
    "findings": _any,
    "embeddings": _vectors,
    "store": _tables,
    "mirrors": _mirror,
    "fixes": _any,
}
