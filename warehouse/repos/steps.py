"""A repository's sync as two steps, so that its files and graph become visible together.

Both run under the source's lock, and either may be repeated or follow a crash.
"""

from contextlib import suppress
from dataclasses import dataclass

from warehouse.errors import DamagedError
from warehouse.progress import Progress, unwatched
from warehouse.repos.files import update_files
from warehouse.repos.graph import update_graph
from warehouse.repos.history import History, update_history
from warehouse.repos.inputs import Revision, inputs_of, is_current
from warehouse.repos.tree import Tree
from warehouse.settings import RepoSettings
from warehouse.store.draft import Draft
from warehouse.store.manifest import Manifest, verify_segment
from warehouse.store.source import SourceStore


@dataclass(frozen=True, slots=True)
class Step:
    manifest: Manifest
    files_handled: int


def stage_files(
    store: SourceStore,
    settings: RepoSettings,
    revision: Revision,
    tree: Tree,
    history: History | None = None,
    progress: Progress = unwatched,
) -> Step:
    published = store.published()
    if not published and (staged := _staged_earlier(store, settings, revision)):
        return Step(staged, staged.row_count("files"))
    store.unstage()
    if published and is_current(published, settings, revision):
        return Step(published, 0)
    inputs = inputs_of(settings)
    draft = Draft(store, _reusable(published, inputs))
    read = update_files(draft, tree, settings, progress)
    update_history(draft, history)
    staged = draft.manifest(inputs=inputs, **revision._asdict())
    store.stage(staged)
    return Step(staged, read)


def publish_graph(store: SourceStore, progress: Progress = unwatched) -> Step | None:
    """Returns None if no files were ever staged."""
    published, staged = store.published(), store.staged()
    if not staged or (published and published.version == staged.version):
        return Step(published, 0) if published else None
    before = Draft(store, _reusable(published, staged.inputs)).rows("files", ["path", "blob"])
    draft = Draft(store, staged)
    parsed = update_graph(draft, dict(before), progress)
    # Keeping the staged version tells a later run that this stage has been published.
    manifest = draft.manifest(version=staged.version)
    store.publish(manifest)
    return Step(manifest, parsed)


def _staged_earlier(
    store: SourceStore, settings: RepoSettings, revision: Revision
) -> Manifest | None:
    with suppress(DamagedError):
        if (staged := store.staged()) and is_current(staged, settings, revision):
            for segment in staged.segments():
                verify_segment(store.data_dir, segment)
            return staged
    return None


def _reusable(published: Manifest | None, inputs: dict[str, str]) -> Manifest | None:
    """Rows that other code made are no base to build on."""
    return published if published and published.inputs.get("code") == inputs["code"] else None
