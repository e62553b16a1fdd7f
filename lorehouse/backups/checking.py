"""Looks for damage in a copy of part of a workspace, so that none is backed up unnoticed."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from connectors.git import command
from lorehouse.backups.copying import Copy, is_database
from lorehouse.memory.pairings import read_pairings
from lorehouse.memory.shelves import Shelf
from warehouse.embeddings.store import VectorStore, sources_with_vectors
from warehouse.errors import DamagedError, InputError
from warehouse.findings.results import ResultStore, repos_with_results
from warehouse.sqlite_files import verify_database
from warehouse.state import require_state_format
from warehouse.store.manifest import verify_segment
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace

_GIT_SECONDS = 6 * 3600


def damage_in(copy: Copy) -> list[str]:
    """Raises NewerFormatError, since only a later release knows what such a store consists of."""
    found = []
    for check in _checks(copy):
        try:
            check()
        except (DamagedError, InputError) as error:
            found.append(str(error))
    return found


def _checks(copy: Copy) -> Iterator[Callable[[], object]]:
    workspace = copy.workspace
    yield workspace.settings
    yield partial(read_pairings, workspace)
    for name in filter(is_database, copy.names()):
        yield partial(verify_database, workspace.home / name)
    yield partial(require_state_format, workspace)
    for folder in workspace.store_dir.glob("*/"):
        yield partial(_tables, SourceStore(workspace, folder.name), copy.original)
    for name in sources_with_vectors(workspace):
        yield VectorStore(workspace, name).verify
    for name in repos_with_results(workspace):
        yield ResultStore(workspace, name).verify
    for folder in workspace.memory_dir.glob(".branches/*/"):
        yield partial(_branches, workspace, folder.name)
    for pattern in ("memory/*/.git", "mirrors/*.git", "fixes/*/.objects.git"):
        yield from (partial(_repository, each) for each in workspace.home.glob(pattern))


def _tables(store: SourceStore, original: Workspace) -> None:
    manifest, live = store.published(), SourceStore(original, store.name)
    if not manifest and live.spares.manifest():
        with live.lock():  # A first version has its spare a moment before its manifest.
            if live.spares.manifest() and not live.published():
                advice = "run `lorehouse doctor --repair`"
                raise DamagedError(f"{store.folder} has lost its manifest: {advice}")
    for segment in manifest.segments() if manifest else ():
        verify_segment(store.data_dir, segment)


def _branches(workspace: Workspace, repo: str) -> None:
    Shelf(workspace, repo).branches()


def _repository(git_dir: Path) -> None:
    """Hashes all that a ref leads to. `git fsck` would also fault oddities in sound histories."""
    words = ["rev-list", "--all", "--indexed-objects", "--verify-objects", "--quiet"]
    outcome = command.run(
        [f"--git-dir={git_dir}", *words], variables={"GIT_REF_PARANOIA": "1"}, timeout=_GIT_SECONDS
    )
    if outcome.status != 0:
        raise DamagedError(str(command.failure(f"read {git_dir}", outcome)))
