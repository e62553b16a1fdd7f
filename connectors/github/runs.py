"""Reads the completed runs of GitHub Actions, with their jobs, logs and reports."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from itertools import takewhile

from msgspec import Struct

from connectors.build_files import LOG_BYTES, Artifact, is_wanted, reports_in, with_logs
from connectors.feeds import Entry, Feed
from connectors.github.client import GitHub
from connectors.http.client import Reply
from connectors.http.errors import RefusedError
from connectors.reports import looks_like_report
from warehouse.builds.records import Build, Job, State
from warehouse.builds.store import replace_builds, stored_logs
from warehouse.pulls.branches import PullsByBranch
from warehouse.settings.github import GitHubSettings
from warehouse.settings.retention import horizon
from warehouse.store.draft import Draft
from warehouse.store.source import SourceStore

_LONGEST_RUN = timedelta(days=35)  # An older one is stuck, and would cost a request for ever.
# An artifact is a zip file, and only its name hints at what is inside.
_PROMISING = re.compile(r"(?i)(?<!la)test|unit|jest|cov|report|result|surefire|^artifact$")
_STATES: dict[str | None, State] = {
    "success": "passed",
    "neutral": "passed",
    "cancelled": "canceled",
    "skipped": "skipped",
    "stale": "skipped",
    "action_required": "blocked",
    None: "running",
}  # Any other conclusion is a failure.


class _Ref(Struct):
    ref: str


class _PullRequest(Struct):
    number: int
    base: _Ref


class _Repository(Struct):
    full_name: str


class _Run(Struct):
    id: int
    head_sha: str
    created_at: datetime
    updated_at: datetime
    event: str = ""
    name: str | None = None
    path: str | None = None
    display_title: str | None = None
    run_number: int | None = None
    run_attempt: int = 1
    status: str | None = None
    conclusion: str | None = None
    head_branch: str | None = None
    repository: _Repository | None = None
    head_repository: _Repository | None = None
    pull_requests: tuple[_PullRequest, ...] | None = None
    html_url: str | None = None


class _Job(Struct):
    id: int
    name: str
    run_attempt: int = 1
    conclusion: str | None = None
    html_url: str | None = None
    started_at: datetime | None = None
    completed_at: datetime | None = None


class _Artifact(Struct):
    id: int
    name: str
    size_in_bytes: int
    expired: bool
    created_at: datetime | None = None


class _RunPage(Struct):
    workflow_runs: list[_Run]


class _JobPage(Struct):
    jobs: list[_Job]


class _ArtifactPage(Struct):
    artifacts: list[_Artifact]


class Runs:
    def __init__(self, github: GitHub, settings: GitHubSettings, store: SourceStore) -> None:
        self._github, self._settings, self._store = github, settings, store
        self._path = f"{github.repo}/actions"

    def feed(self) -> Feed[_Run, Build]:
        backfill, days = self._settings.backfill_builds, timedelta(self._settings.rerun_days)
        oldest = horizon(self._store.workspace.settings().retention.build_days)
        steps = (self._newest, self._since, self._fetch)
        return Feed("runs", backfill, days, *steps, replace_builds, oldest)

    def _newest(self) -> Iterator[Entry[_Run]]:
        """With no filter, since any filter caps the list at 1,000."""
        for page in self._github.pages(f"{self._path}/runs", _RunPage):
            yield from map(_entry, page.workflow_runs)

    def _since(self, start: datetime, waiting: Sequence[str]) -> Iterator[Entry[_Run]]:
        unseen = set(waiting)
        for entry in takewhile(lambda each: each.listed_at >= start, self._newest()):
            unseen.discard(entry.id)
            yield entry
        for key in sorted(unseen):
            try:
                entry = _entry(self._github.get(f"{self._path}/runs/{key}", _Run))
            except RefusedError as error:
                if error.is_gone:
                    continue
                raise
            if entry.stamp or entry.listed_at > start - _LONGEST_RUN:
                yield entry

    def _fetch(self, run: _Run) -> Build:
        key, stored = str(run.id), Draft(self._store, self._store.published())
        pages = self._github.pages(f"{self._path}/runs/{key}/jobs", _JobPage, {"filter": "all"})
        jobs = _jobs(run, [each for page in pages for each in page.jobs])
        logged = {job for _, job in stored_logs(stored, [key])}
        unread = self._unread_artifacts(key, jobs, stored)
        number, base = self._pull_request(run)
        return Build(
            id=key,
            commit=run.head_sha,
            state=_STATES.get(run.conclusion, "failed"),
            created_at=run.created_at,
            finished_at=run.updated_at,
            number=run.run_number,
            # `run-name` can give each run another name, but its workflow's file stays the same.
            pipeline=run.path.partition("@")[0].rpartition("/")[2] if run.path else run.name or "",
            attempt=run.run_attempt,
            branch=_branch(run),
            pull_request=number,
            base_branch=base,
            message=run.display_title,
            url=run.html_url,
            jobs=with_logs(jobs, self._settings, logged, self._tail),
            reports=tuple(x for a in unread for x in reports_in(self._github, self._settings, a)),
        )

    def _tail(self, job: Job) -> Reply:
        return self._github.tail(f"{self._path}/jobs/{job.id}/logs", LOG_BYTES)

    def _unread_artifacts(self, run: str, jobs: Sequence[Job], stored: Draft) -> Iterator[Artifact]:
        rows = stored.rows("build_reports", ["name", "attempt", "problem"], [run])
        found = [(name.partition("/")[0], attempt, problem) for name, attempt, problem in rows]
        read = {each[:2] for each in found} - {each[:2] for each in found if each[2]}
        for page in self._github.pages(f"{self._path}/runs/{run}/artifacts", _ArtifactPage):
            for each in page.artifacts:
                name, attempt = each.name, _attempt_at(each.created_at, jobs)
                if (name, attempt) not in read and is_wanted(self._settings, name, _is_promising):
                    path = f"{self._path}/artifacts/{each.id}/zip"
                    yield Artifact(name, path, each.size_in_bytes, each.expired, attempt=attempt)

    def _pull_request(self, run: _Run) -> tuple[int | None, str | None]:
        """A run lists no pull request that is closed or from a fork, but we may have it."""
        if not run.event.startswith("pull_request"):
            return None, None  # A push lists whatever pull requests start from its branch.
        repo = run.head_repository.full_name if run.head_repository else None
        if found := self._pulls.open_at(repo, run.head_branch, run.created_at):
            return found
        listed = next(iter(run.pull_requests or ()), None)
        return (listed.number, listed.base.ref) if listed and not _fork(run) else (None, None)

    @cached_property
    def _pulls(self) -> PullsByBranch:
        return PullsByBranch(Draft(self._store, self._store.published()))


def _entry(run: _Run) -> Entry[_Run]:
    stamp = f"{run.run_attempt} {run.conclusion}" if run.status == "completed" else None
    return Entry(run, str(run.id), stamp, run.created_at, run.created_at)


def _fork(run: _Run) -> str | None:
    """Its owner."""
    head = run.head_repository
    return head.full_name.partition("/")[0] if head and head != run.repository else None


def _branch(run: _Run) -> str | None:
    """A fork's `main` must not pass for ours."""
    return f"{owner}:{run.head_branch}" if (owner := _fork(run)) else run.head_branch


def _jobs(run: _Run, listed: list[_Job]) -> list[Job]:
    # A partial re-run lists the jobs that it kept once more, with their old times.
    first: dict[object, int] = {}
    ran = [
        each
        for each in sorted(listed, key=lambda each: each.run_attempt)
        if first.setdefault((each.name, each.started_at), each.run_attempt) == each.run_attempt
    ]
    last = {each.name: each.run_attempt for each in ran}
    return [_job(run, each, retried=each.run_attempt < last[each.name]) for each in ran]


def _job(run: _Run, job: _Job, *, retried: bool) -> Job:
    state = _STATES.get(job.conclusion, "failed")
    return Job(
        id=str(job.id),
        name=job.name,
        state=state,
        attempt=job.run_attempt,
        retried=retried,
        soft_failed=state == "failed" and not retried and run.conclusion == "success",
        url=job.html_url,
        started_at=job.started_at,
        finished_at=job.completed_at,
    )


def _attempt_at(moment: datetime | None, jobs: Sequence[Job]) -> int:
    """An artifact names neither job nor attempt, so its time must tell."""
    begun = (x for x in jobs if not moment or (x.started_at and x.started_at <= moment))
    return max((each.attempt for each in begun), default=1)


def _is_promising(name: str) -> bool:
    return bool(_PROMISING.search(name)) or looks_like_report(name)
