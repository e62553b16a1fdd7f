"""Drops a source's old builds, but for the coverage that `select` would use."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from warehouse.builds.coverage import FORMATS, MOST_COMMITS_TRIED
from warehouse.builds.listing import build_sources, partial_builds
from warehouse.store.batches import STAMPS
from warehouse.store.draft import Draft
from warehouse.store.snapshot import Snapshot, literals
from warehouse.store.tables import TABLES

_FEEDS = ("builds", "runs")  # What Buildkite and GitHub call theirs.


class Expired(NamedTuple):
    dropped: int = 0
    spared: int = 0  # As old, but kept for their coverage.


def expire_builds(draft: Draft, repo: str | None, before: datetime) -> Expired:
    """The draft is of the published version, and the caller holds its lock."""
    rows = draft.rows("builds", ["build", "commit", "created"])
    old = {build: commit for build, commit, created in rows if created < before.timestamp()}
    if not old:
        return Expired()
    workspace, source = draft.store.workspace, draft.store.name
    settings = workspace.settings()
    scope = [repo, *settings.services_about([repo])] if repo and repo in settings.repos else []
    snapshot = Snapshot.newest(workspace, scope or [source])
    needed = _covered_commits(snapshot, repo) if repo else set()
    if builds := {build for build, commit in old.items() if commit not in needed}:
        _drop(draft, builds)
        after = Snapshot(workspace, {source: draft.manifest()})
        _drop_unused_ids(draft, after)
        forgiven = partial_builds(snapshot, [source]) - partial_builds(after, [source])
        _mark_partial(draft, {build for _, build in forgiven} - builds)
        draft.erase()
    return Expired(len(builds), len(old) - len(builds))


def _covered_commits(snapshot: Snapshot, repo: str) -> set[str]:
    """The newest with coverage on the indexed branch, or failing that, on any."""
    indexed = snapshot.repos.get(repo)
    rows = snapshot.rows(
        f"""select "commit", coalesce(bool_or(
                       branch = {literals([indexed.branch if indexed else None])} or "commit" in (
                           select "commit" from stored_commits where source = {literals([repo])})
                   ), false) as is_ours
            from stored_builds semi join (
                from stored_build_reports where format in ({literals(FORMATS)}) and problem is null
            ) using (source, build)
            where source in ({literals([None, *build_sources(snapshot, repo)])})
              and pull_request is null
            group by "commit" order by is_ours desc, max(created) desc limit {MOST_COMMITS_TRIED}"""
    )
    return {commit for commit, is_ours in rows if is_ours == rows[0][1]}


def _drop(draft: Draft, builds: Collection[str]) -> None:
    reports = {key for (key,) in draft.rows("build_reports", ["report"], builds)}
    for table in ("builds", "build_jobs", "build_reports"):
        draft.replace(table, builds)
    for table in ("test_results", "coverage_reports", "coverage_lines"):
        draft.replace(table, reports)
    draft.replace(STAMPS, {f"{feed}/{build}" for feed in _FEEDS for build in builds})
    problems = draft.rows("skipped_files", ["path", "blob", "reason"])
    paths = {path for path, report, _ in problems if report in reports}
    others = [row for row in problems if row[0] in paths and row[1] not in reports]
    draft.replace("skipped_files", paths, others)


def _drop_unused_ids(draft: Draft, after: Snapshot) -> None:
    used = "select distinct test from stored_test_results"
    unused = after.rows(f"select test from stored_test_ids anti join ({used}) using (test)")
    draft.replace("test_ids", {test for (test,) in unused})


def _mark_partial(draft: Draft, builds: Collection[str]) -> None:
    """Without the larger builds before them, these would pass for runs of the whole suite."""
    columns = list(TABLES["builds"].column_types())[:-1]
    rows = (dict(zip(columns, row, strict=True)) for row in draft.rows("builds", columns, builds))
    draft.replace("builds", builds, [[*(row | {"whole_suite": False}).values()] for row in rows])
