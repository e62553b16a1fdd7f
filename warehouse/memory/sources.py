"""Which repositories have a memory, and the sources that index them. Cheap if none has."""

import os
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from warehouse.settings import Settings
from warehouse.settings.sources import MemorySourceSettings
from warehouse.workspace import Workspace


def repos_with_memory(workspace: Workspace, scope: Sequence[str] | None = None) -> list[str]:
    """Those that are in `scope`, or whose memory is."""
    settings = workspace.settings()
    by_source = memory_sources(settings)
    granted = None if scope is None else {by_source.get(name, name) for name in scope}
    stored = _folders_in(workspace.memory_dir)
    return [
        repo
        for repo in settings.repos
        if (granted is None or repo in granted)
        and (repo in stored or settings.memory.of(repo).folder)
    ]


def _folders_in(parent: Path) -> set[str]:
    try:
        with os.scandir(parent) as entries:
            return {each.name for each in entries if each.is_dir()}
    except (FileNotFoundError, NotADirectoryError):
        return set()


def memory_sources(settings: Settings) -> dict[str, str]:
    """The repository of each."""
    return {
        name: each.repo or each.location
        for name, each in settings.sources.items()
        if isinstance(each, MemorySourceSettings)
    }


def add_memory_sources(workspace: Workspace) -> None:
    """One for each repository that has notes."""
    if not _unindexed(workspace):
        return
    with workspace.editing_settings() as document:
        taken = {each.lower() for each in workspace.settings().sources}
        for repo in _unindexed(workspace):  # Again, since another sync may have come first.
            names = (f"{repo[:85]}-memory{f'-{n}' * (n > 1)}" for n in count(1))
            name = next(each for each in names if each.lower() not in taken)
            taken.add(name.lower())
            document["sources"][name] = {"kind": "memory", "location": repo, "repo": repo}


def _unindexed(workspace: Workspace) -> list[str]:
    repos = repos_with_memory(workspace)
    indexed = memory_sources(workspace.settings()).values() if repos else ()
    return [repo for repo in repos if repo not in indexed]
