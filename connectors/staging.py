"""Hands the head of a repository to the warehouse: the first step of its sync."""

from connectors.git.history import CommitHistory
from connectors.repos import origin_of, web_url_of
from warehouse.progress import Progress, unwatched
from warehouse.repos.inputs import Revision
from warehouse.repos.steps import Step, stage_files
from warehouse.repos.tree import EmptyTree
from warehouse.store.source import SourceStore


def stage_repo(store: SourceStore, progress: Progress = unwatched) -> Step:
    """The caller holds the source's lock."""
    settings = store.workspace.settings().repo(store.name)
    origin = origin_of(store.workspace, store.name, settings)
    progress("fetching")
    head, repository = origin.fetch(), origin.repository
    revision = Revision(
        head.branch,
        head.commit,
        repository.commit_time(head.commit) if head.commit else None,
        web_url_of(origin),
    )
    tree = repository.tree(head.commit) if head.commit else EmptyTree()
    history = CommitHistory(repository, head.commit) if head.commit else None
    return stage_files(store, settings, revision, tree, history, progress)
