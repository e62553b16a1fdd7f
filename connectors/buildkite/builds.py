"""Reads a pipeline's finished builds, with their jobs, logs and reports."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from hashlib import sha1
from urllib.parse import quote

import msgspec
from msgspec import Struct

from connectors.build_files import LOG_BYTES, Artifact, is_wanted, reports_in, with_logs
from connectors.buildkite.client import builds_path
from connectors.feeds import Entry, Feed
from connectors.http.client import Client, Query, Reply
from connectors.http.paging import pages
from connectors.reports import looks_like_report
from warehouse.builds.records import Build, Job, State
from warehouse.builds.store import replace_builds, stored_logs, stored_reports
from warehouse.settings.buildkite import BuildkiteSettings
from warehouse.settings.retention import horizon
from warehouse.store.draft import Draft
from warehouse.store.source import SourceStore

_OVERLAP = timedelta(minutes=10)
_RECENT_BUILDS = 30
_LISTING = {"include_retried_jobs": "true", "exclude_pipeline": "true"}
_FINAL: dict[str, State] = {
    "passed": "passed",
    "failed": "failed",
    "blocked": "blocked",
    "canceled": "canceled",
}
_JOB_STATES: dict[str, State] = {
    **_FINAL,
    "finished": "passed",
    **dict.fromkeys(("timed_out", "timing_out", "expired"), "failed"),
    **dict.fromkeys(("broken", "skipped", "waiting_failed"), "skipped"),
    **dict.fromkeys(("blocked_failed", "unblocked_failed"), "skipped"),
    "canceling": "canceled",
}


class _Job(Struct):
    type: str
    id: str = ""
    name: str | None = None
    step_key: str | None = None
    command: str | None = None
    state: str | None = None
    exit_status: int | None = None
    soft_failed: bool | None = None
    retried: bool | None = None
    retries_count: int | None = None
    parallel_group_index: int | None = None
    parallel_group_total: int | None = None
    web_url: str | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None


class _PullRequest(Struct):
    id: str | int | None = None
    base: str | None = None


class _Build(Struct):
    id: str
    number: int
    state: str
    created_at: datetime
    blocked: bool | None = None
    commit: str | None = None
    branch: str | None = None
    message: str | None = None
    web_url: str | None = None
    finished_at: datetime | None = None
    pull_request: _PullRequest | None = None
    jobs: tuple[_Job, ...] = ()


class _Artifact(Struct):
    id: str
    job_id: str
    path: str
    state: str
    file_size: int | None = None


class Builds:
    def __init__(self, client: Client, settings: BuildkiteSettings, store: SourceStore) -> None:
        self._client, self._settings, self._store = client, settings, store
        self._path = builds_path(settings)

    def feed(self) -> Feed[_Build, Build]:
        backfill = self._settings.backfill_builds
        oldest = horizon(self._store.workspace.settings().retention.build_days)
        steps = (self._newest, self._since, self._fetch)
        return Feed("builds", backfill, _OVERLAP, *steps, replace_builds, oldest)

    def _newest(self, query: Query | None = None) -> Iterator[Entry[_Build]]:
        whole: Query = {**_LISTING, "per_page": 100, **(query or {})}
        for page in pages(self._client, self._path, list[_Build], whole):
            yield from map(_entry, page)

    def _since(self, start: datetime, waiting: Sequence[str]) -> Iterator[Entry[_Build]]:
        # Buildkite does not promise that a retry moves `finished_at`, so we look at these too.
        recent: Query = {**_LISTING, "per_page": _RECENT_BUILDS}
        yield from map(_entry, self._client.get(self._path, list[_Build], recent))
        # The order is by creation, so any page may hold the one that finished last.
        yield from self._newest({"finished_from": f"{start.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"})

    def _fetch(self, build: _Build) -> Build:
        path = f"{self._path}/{build.number}"
        stored = Draft(self._store, self._store.published())
        jobs = [_job(each) for each in build.jobs if each.type in ("script", "trigger")]
        without_log = {each.id for each in build.jobs if each.type != "script"}
        logged = {job for _, job in stored_logs(stored, [build.id])}
        read = {(job, name) for _, job, name in stored_reports(stored, [build.id])}
        unread = (each for each in self._artifacts(path) if (each.job, each.name) not in read)

        def tail(job: Job) -> Reply:
            headers = {"Accept": "text/plain", "Range": f"bytes=-{LOG_BYTES}"}
            return self._client.tail(f"{path}/jobs/{quote(job.id, '')}/log", LOG_BYTES, headers)

        pull = build.pull_request or _PullRequest()
        return Build(
            id=build.id,
            commit="" if build.commit == "HEAD" else build.commit or "",
            state="blocked" if build.blocked and build.state == "passed" else _FINAL[build.state],
            created_at=build.created_at,
            finished_at=build.finished_at,
            number=build.number,
            pipeline=self._settings.location.partition("/")[2],
            attempt=max((each.attempt for each in jobs), default=1),
            branch=build.branch,
            pull_request=int(pull.id) if pull.id and str(pull.id).isdecimal() else None,
            base_branch=pull.base,
            message=build.message,
            url=build.web_url,
            jobs=with_logs(jobs, self._settings, without_log | logged, tail),
            reports=tuple(x for a in unread for x in reports_in(self._client, self._settings, a)),
        )

    def _artifacts(self, build: str) -> Iterator[Artifact]:
        for page in pages(self._client, f"{build}/artifacts", list[_Artifact], {"per_page": 100}):
            for each in page:
                was_uploaded = each.state not in ("new", "error")
                if was_uploaded and is_wanted(self._settings, each.path, looks_like_report):
                    path = f"{build}/jobs/{quote(each.job_id, '')}/artifacts/{quote(each.id, '')}"
                    size, is_expired = each.file_size or 0, each.state != "finished"
                    yield Artifact(each.path, f"{path}/download", size, is_expired, each.job_id)


def _entry(build: _Build) -> Entry[_Build]:
    jobs = [(each.id, each.state, each.exit_status) for each in build.jobs]
    state = msgspec.json.encode([build.state, build.blocked, build.finished_at, jobs])
    stamp = sha1(state).hexdigest()[:16] if build.state in _FINAL else None
    return Entry(build, build.id, stamp, build.created_at, build.finished_at or build.created_at)


def _job(job: _Job) -> Job:
    state = _JOB_STATES.get(job.state or "skipped", "running")
    index = job.parallel_group_index
    return Job(
        id=job.id,
        name=job.name or job.step_key or (job.command or job.type).partition("\n")[0],
        state="failed" if state == "passed" and (job.soft_failed or job.exit_status) else state,
        attempt=(job.retries_count or 0) + 1,
        retried=bool(job.retried),
        soft_failed=bool(job.soft_failed),
        exit_status=job.exit_status,
        shard=None if index is None else index + 1,
        shards=job.parallel_group_total,
        url=job.web_url,
        started_at=job.started_at,
        finished_at=job.finished_at,
    )
