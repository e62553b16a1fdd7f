"""Applies `[retention]` to all but Dagster's runs. It reaches no service, and may stop anywhere."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from warehouse.errors import LorehouseError
from warehouse.settings.retention import RetentionSettings, horizon
from warehouse.settings.sources import ServiceSettings
from warehouse.state_retention import expire_state
from warehouse.store.source import SourceStore
from warehouse.text.wording import counted
from warehouse.workspace import Workspace

_BUILD_KINDS = ("recorded", "buildkite", "github")


class Expiry(NamedTuple):
    source: str | None  # None for what belongs to no source.
    note: str | None = None
    error: str | None = None


def apply_retention(workspace: Workspace, names: Collection[str] = ()) -> list[Expiry]:
    """To the named sources, or all. One that fails loses nothing, and does not stop the others."""
    settings, done = workspace.settings(), []
    for name, source in settings.sources.items():
        if isinstance(source, ServiceSettings) and (name in names or not names):
            try:
                if note := _expire(SourceStore(workspace, name), source, settings.retention):
                    done.append(Expiry(name, note))
            except LorehouseError as error:
                done.append(Expiry(name, error=f"cannot apply [retention]: {error}"))
    try:
        expire_state(workspace)
    except LorehouseError as error:
        done.append(Expiry(None, error=f"cannot apply [retention]: {error}"))
    _retire_fixes(workspace)
    return done


def _expire(store: SourceStore, source: ServiceSettings, kept: RetentionSettings) -> str | None:
    days = dict.fromkeys(_BUILD_KINDS, kept.build_days) | {"sentry": kept.event_days}
    if source.kind not in days or not (before := horizon(days[source.kind])):
        return None
    with store.lock():
        return _drop_older(store, source, before) if store.shown() else None


def _drop_older(store: SourceStore, source: ServiceSettings, before: datetime) -> str | None:
    from warehouse.builds.retention import expire_builds  # By default, a sync does without these.
    from warehouse.search.index import update_index
    from warehouse.store.batches import committing
    from warehouse.triage.store import expire_issues

    with committing(store) as batch:
        if source.kind == "sentry":
            noun, dropped, spared = "issue", expire_issues(batch.draft, before), 0
        else:
            noun, (dropped, spared) = "build", expire_builds(batch.draft, source.repo, before)
    if not dropped:
        return None
    with suppress(LorehouseError):  # The source is then behind, and its sync says why.
        update_index(store.workspace, store.name)
    note = f"{store.name}: deleted {counted(dropped, noun)}"
    note += f" from before {before:%Y-%m-%d}"
    return f"{note}, and kept {spared:,} for the coverage that `select` uses" if spared else note


def _retire_fixes(workspace: Workspace) -> None:
    for home in {lock.parents[1] for lock in workspace.home.glob("fixes/*/*/run.lock")}:
        from connectors.git.retiring import retire_worktrees

        with workspace.lock(f"fixes of {home.name}"):
            retire_worktrees(home, workspace.settings())
