"""Writes builds into a source's draft. History cannot be fetched again, so nothing is dropped."""

from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from hashlib import sha1
from typing import Any

import msgspec

from warehouse.builds.logs import cleaned
from warehouse.builds.measurements import summary_of
from warehouse.builds.names import Names
from warehouse.builds.records import Build, CaseName, Job, Report
from warehouse.errors import DamagedError
from warehouse.settings.sources import ServiceSettings
from warehouse.store.draft import Draft
from warehouse.store.snapshot import read
from warehouse.store.tables import TABLES
from warehouse.text.redaction import redact

MOST_LOG_CHARACTERS = 32_000
MOST_MESSAGE_CHARACTERS = 4_000
_REDACTION_MARGIN = 16_000  # Text is cut after redaction, lest a cut hide what a secret is.

Row = tuple[Any, ...]


def replace_builds(draft: Draft, builds: Iterable[Build]) -> int:
    """Upsert builds, and return how many differ from what was stored.

    A build's own fields are replaced. Its jobs and reports are merged with the stored ones, so
    a connector need not fetch a log or an artifact twice, and one that has expired is kept.
    """
    given = list(builds)
    ids = {build.id for build in given}
    heads = _Rows(draft, "builds", ids, identity=1)
    jobs = _Rows(draft, "build_jobs", ids, identity=2)
    reports = _Rows(draft, "build_reports", ids, identity=2)
    fresh: dict[str, tuple[Build, Report]] = {}
    for build in given:
        heads.put(_build_row(build))
        for job in build.jobs:
            stored = jobs.get(build.id, job.id)
            jobs.put(_job_row(build, job, stored[-1] if stored else None))
        for report in build.reports:
            key = _report_key(build, report)
            stored = reports.get(build.id, key)
            if report.problem and stored and not stored[-1]:
                continue  # It could be read once.
            if reports.put(_report_row(build, key, report, jobs.get(build.id, report.job))):
                fresh[key] = build, report
    for rows in (heads, jobs, reports):
        rows.save()
    if fresh:
        _store_contents(draft, fresh)
    return len(heads.changed | jobs.changed | reports.changed)


def stored_reports(draft: Draft, builds: Collection[str]) -> set[tuple[str, str | None, str]]:
    """The build id, job id and name of each report that was read, and need not be fetched."""
    rows = draft.rows("build_reports", ["build", "job", "name", "problem"], builds)
    return {(build, job, name) for build, job, name, problem in rows if not problem}


def stored_logs(draft: Draft, builds: Collection[str]) -> set[tuple[str, str]]:
    """The build id and job id of each log tail that is stored."""
    rows = draft.rows("build_jobs", ["build", "job", "log_tail"], builds)
    return {(build, job) for build, job, log in rows if log is not None}


class _Rows:
    """The rows of some builds in one table, each known by its first `identity` columns."""

    def __init__(self, draft: Draft, table: str, builds: Collection[str], identity: int) -> None:
        self._draft, self._table, self._identity = draft, table, identity
        columns = list(TABLES[table].column_types())[:-1]
        self._rows = {row[:identity]: row for row in draft.rows(table, columns, builds)}
        self.changed: set[str] = set()

    def get(self, *identity: str | None) -> Row | None:
        return self._rows.get(identity)

    def put(self, row: Row) -> bool:
        """Whether that changed anything."""
        if self._rows.get(row[: self._identity]) == row:
            return False
        self._rows[row[: self._identity]] = row
        self.changed.add(row[0])
        return True

    def save(self) -> None:
        if self.changed:
            rows = [row for row in self._rows.values() if row[0] in self.changed]
            self._draft.replace(self._table, self.changed, rows)


def _build_row(build: Build) -> Row:
    return (
        *(build.id, build.number, _label(build.pipeline), build.attempt, build.commit),
        *(_label(build.branch), build.pull_request, _label(build.base_branch), build.state),
        *(_message(build.message), _label(build.url)),
        *(_seconds(build.created_at), _seconds(build.finished_at), build.whole_suite),
    )


def _job_row(build: Build, job: Job, stored_log: str | None) -> Row:
    return (
        *(build.id, job.id, _label(job.name), job.state, job.attempt, job.retried),
        *(job.soft_failed, job.exit_status, job.shard, job.shards, _label(job.url)),
        *(_seconds(job.started_at), _seconds(job.finished_at)),
        stored_log if job.log_tail is None else _log_tail(job.log_tail),
    )


def _report_key(build: Build, report: Report) -> str:
    identity = (report.job, report.name, report.attempt)
    return f"{build.id}/{sha1(ascii(identity).encode()).hexdigest()[:12]}"


def _report_row(build: Build, key: str, report: Report, job: Row | None) -> Row:
    name = _label(report.name)
    lane, attempt = (job[2], job[4]) if job else (name, report.attempt)
    tests = len({result.test for result in report.results})
    contents = (report.format, report.digest, tests, _message(report.problem))
    return build.id, key, report.job, name, lane, attempt, *contents


def _store_contents(draft: Draft, fresh: dict[str, tuple[Build, Report]]) -> None:
    results = [
        (key, each.test.key, each.attempt, each.outcome, each.seconds, _message(each.message))
        for key, (_, report) in fresh.items()
        for each in report.results
    ]
    measured = {key: report.coverage for key, (_, report) in fresh.items() if report.coverage}
    summaries = [(key, msgspec.msgpack.encode(summary_of(each))) for key, each in measured.items()]
    lines = [
        (key, path, msgspec.msgpack.encode(groups))
        for key, each in measured.items()
        for path, groups in sorted(each.files.items())
    ]
    draft.replace("test_results", fresh, results)
    draft.replace("coverage_reports", fresh, summaries)
    draft.replace("coverage_lines", fresh, lines)
    _store_problems(draft, fresh)
    _store_ids(draft, {row[1] for row in results})


def _store_problems(draft: Draft, fresh: dict[str, tuple[Build, Report]]) -> None:
    """As skipped files, which is where `status` looks."""
    kept = draft.rows("skipped_files", ["path", "blob", "reason"])
    new = [
        (_label(f"build {build.number or build.id}: {report.name}"), key, _message(report.problem))
        for key, (build, report) in fresh.items()
        if report.problem
    ]
    if paths := {row[0] for row in [*new, *kept] if row[1] in fresh}:
        others = [row for row in kept if row[0] in paths and row[1] not in fresh]
        draft.replace("skipped_files", paths, [*others, *new])


def _store_ids(draft: Draft, tests: Collection[str]) -> None:
    """An id serves all of a test's history, including what was stored before its file."""
    stored = dict(draft.rows("test_ids", ["test", "id"], tests))
    found = _resolved(draft, list(tests))
    new: dict[str, str | None] = {test: None for test in tests if test not in stored}
    new |= {test: each for test, each in found.items() if stored.get(test) != each}
    if new:
        draft.replace("test_ids", new, list(new.items()))


def _resolved(draft: Draft, tests: Sequence[str]) -> dict[str, str]:
    workspace = draft.store.workspace
    settings = workspace.settings()
    source = settings.source(draft.store.name)
    repo = source.repo if isinstance(source, ServiceSettings) else None
    if not tests or not repo or repo not in settings.repos:
        return {}
    cases = [CaseName.from_key(test) for test in tests]
    try:
        ids = read(workspace, [repo], lambda at: list(map(Names(at, repo).find, cases)))
    except DamagedError:
        return {}  # The repository can be rebuilt, and these builds cannot.
    return {test: found for test, found in zip(tests, ids, strict=True) if found}


def _label(text: str | None) -> str | None:
    return text and redact(cleaned(text))[0]


def _message(text: str | None) -> str | None:
    safe = _label(text and text[: MOST_MESSAGE_CHARACTERS + _REDACTION_MARGIN])
    return safe and safe[:MOST_MESSAGE_CHARACTERS]


def _log_tail(log: str) -> str:
    safe, _ = redact(cleaned(log)[-MOST_LOG_CHARACTERS - _REDACTION_MARGIN :])
    if len(safe) <= MOST_LOG_CHARACTERS:
        return safe
    tail = safe[-MOST_LOG_CHARACTERS:]
    return tail.partition("\n")[2] or tail


def _seconds(moment: datetime | None) -> float | None:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment else None
