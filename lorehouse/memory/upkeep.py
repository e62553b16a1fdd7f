"""What a sync does for memory. Finding that nothing is due imports nothing more."""

from collections.abc import Sequence

import msgspec

from lorehouse.memory.pairings import read_pairings
from warehouse.disk import read_or_none, write_atomically
from warehouse.errors import LorehouseError
from warehouse.settings.github import GitHubSettings
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace


class _Progress(msgspec.Struct, frozen=True):
    inputs: tuple[str, ...] = ()  # The commit and the pull requests that were last looked at.
    handled: list[int] = []  # So that a fact which someone deleted does not come back.


def record_merged_pulls(
    workspace: Workspace, synced: Sequence[str] | None = None
) -> dict[str, str]:
    """For the GitHub sources that are among `synced`, or about one. Returns failures by source."""
    settings, failures = workspace.settings(), {}
    for name, each in settings.sources.items():
        if not isinstance(each, GitHubSettings) or each.repo not in settings.repos:
            continue
        if settings.memory.of(each.repo).folder:
            continue  # Recording would write into someone's checkout, unasked.
        if each.remember_pulls and (synced is None or name in synced or each.repo in synced):
            try:
                _record(SourceStore(workspace, name), SourceStore(workspace, each.repo))
            except (LorehouseError, OSError) as error:
                failures[name] = f"merged pull requests were not remembered: {error}"
    return failures


def share_merged_worktrees(workspace: Workspace, repo: str) -> list[str]:
    """Returns what there is to tell. Trouble with one person's worktree fails no sync."""
    try:
        if not any(each.repo == repo for each in read_pairings(workspace)):
            return []
        from lorehouse.memory.settling import settle_worktrees

        return [line for each in settle_worktrees(workspace, [repo]) for line in each.news()]
    except (LorehouseError, OSError) as error:
        return [f"the memory of worktrees stays private: {error}"]


def _record(github: SourceStore, repo: SourceStore) -> None:
    pulls, code = github.published(), repo.published()
    if not pulls or not pulls.row_count("pulls") or not code or not code.commit:
        return
    inputs = (code.commit, *(each.file for each in pulls.tables["pulls"]))
    file = github.folder / "remembered.json"
    progress = read_or_none(file, _Progress) or _Progress()
    if progress.inputs != inputs:
        from lorehouse.memory.changes import record_merged
        from lorehouse.memory.place import Place

        handled = record_merged(Place(repo.workspace, repo.name), github.name, progress.handled)
        write_atomically(file, msgspec.json.encode(_Progress(inputs, handled)))
