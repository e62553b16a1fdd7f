"""Turns the files of one `record` into a job, and that into the next state of its build."""

from collections.abc import Sequence
from datetime import UTC, datetime
from hashlib import sha1
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from connectors.reports import read_report, unreadable
from warehouse.builds.listing import StoredBuild, StoredJob, builds_where, rows_of
from warehouse.builds.records import Build, Job, Report, State
from warehouse.errors import InputError
from warehouse.store.snapshot import Snapshot, literals

_Files = dict[str, Report]  # By digest, without their contents.


class Upload(NamedTuple):
    name: str
    content: bytes


class Run(Struct, frozen=True, kw_only=True):
    """What is said about the files."""

    commit: str
    branch: str | None = None
    pull_request: int | None = None
    build: str | None = None  # By default, all that is recorded for a commit is one build.
    job: str | None = None
    shard: str | None = None  # As in "2/4".
    url: str | None = None
    exit_status: int | None = None
    log: str | None = None
    partial: bool = False


def reports_in(uploads: Sequence[Upload]) -> list[Report]:
    """A file of another kind is a slip of the hand. A broken report is news about the build."""
    reports: dict[str, Report] = {}
    for name, content in uploads:
        report = read_report(name, content) if content.strip() else unreadable(name, "it is empty")
        if not report:
            raise InputError(f"{name} is not JUnit XML, coverage.py data, LCOV or a Go profile")
        namesakes = sum(each.name.partition(" #")[0] == name for each in reports.values())
        own = f"{name} #{namesakes + 1}" if namesakes else name
        reports.setdefault(report.digest or name, replace(report, name=own))
    return list(reports.values())


def job_of(run: Run, reports: Sequence[Report]) -> Job:
    """Its id comes from its content, so that the same files are the same job."""
    shard, shards = _shard_of(run.shard)
    digests = sorted(map(_file_of, reports))
    identity = ascii((run.job, shard, shards, run.exit_status, digests or run.log))
    state: State = "unknown"
    if run.exit_status or _failures(reports):
        state = "failed"
    elif any(each.results for each in reports) or run.exit_status == 0:
        state = "unknown" if _lacks_results(reports) else "passed"
    return Job(
        id=sha1(identity.encode()).hexdigest()[:12],
        name=run.job or "tests",
        state=state,
        exit_status=run.exit_status,
        shard=shard,
        shards=shards,
        url=run.url,
        log_tail=run.log,
    )


def build_with(
    snapshot: Snapshot, source: str, run: Run, job: Job, reports: Sequence[Report]
) -> Build:
    """The stored build with this job added. The caller holds the source's lock."""
    name = run.build or run.commit
    stored = next(iter(builds_where(snapshot, [source], f"build = {literals([name])}")), None)
    if stored and stored.commit != run.commit:
        raise InputError(f"build {name} is of commit {stored.commit[:8]}: name another build")
    others = [_as_job(each) for each in stored.jobs] if stored else []
    held = _held_files(snapshot, stored) if stored else {}
    if same := _same_run(others, held, job, reports):
        others.remove(same)
        job = _continued(same, job)
        reports = [each for each in reports if _file_of(each) not in held.get(same.id, {})]
    elif stored:
        earlier = [each for each in others if (each.name, each.shard) == (job.name, job.shard)]
        job = replace(job, attempt=len(earlier) + 1)
        redone = [each for each in earlier if _is_redone(snapshot, stored, each, job, reports)]
        others = [replace(each, retried=True) if each in redone else each for each in others]
    jobs = (*others, job)
    unread = (
        {each.job for each in stored.unreadable if each.format != "coverage.py"} if stored else ()
    )
    is_partial = run.partial or (stored and stored.whole_suite is False)
    return Build(
        id=name,
        commit=run.commit,
        state=_state_of(jobs, {*unread, *([job.id] if _lacks_results(reports) else [])}),
        created_at=stored.created_at if stored else datetime.now(UTC),
        branch=run.branch or (stored.branch if stored else None),
        pull_request=run.pull_request or (stored.pull_request if stored else None),
        url=(stored.url if stored else None) or run.url,
        whole_suite=False if is_partial else None,
        jobs=jobs,
        reports=tuple(replace(each, job=job.id) for each in reports),
    )


def _file_of(report: Report) -> str:
    return report.digest or report.name


def _held_files(snapshot: Snapshot, build: StoredBuild) -> dict[str, _Files]:
    """By job."""
    held: dict[str, _Files] = {}
    for job, digest, name, format_ in snapshot.rows(
        f"""select job, digest, name, format from stored_build_reports
            where source = {literals([build.source])} and build = {literals([build.id])}"""
    ):
        held.setdefault(job, {})[digest or name] = Report(name=name, format=format_)
    return held


def _same_run(
    jobs: Sequence[Job], held: dict[str, _Files], new: Job, reports: Sequence[Report]
) -> Job | None:
    """The job that has these files already, or else the newest if they only add a kind to it."""
    if same := next((each for each in jobs if each.id == new.id), None):
        return same
    lane = [each for each in jobs if (each.name, each.shard) == (new.name, new.shard)]
    for age, job in enumerate(sorted(lane, key=lambda each: -each.attempt)):
        files = held.get(job.id, {})
        if not reports or not files or len({job.exit_status, new.exit_status} - {None}) > 1:
            continue
        fresh = [each for each in reports if _file_of(each) not in files]
        if not fresh or (not age and not any(_rivals(x, y) for x in fresh for y in files.values())):
            return job
    return None


def _rivals(one: Report, other: Report) -> bool:
    """Whether one may be another run's version of the other."""
    formats = (one.format, other.format)
    return one.name == other.name or "unknown" in formats or formats.count("junit") != 1


def _continued(old: Job, new: Job) -> Job:
    states = (old.state, new.state)
    return replace(
        old,
        state="failed" if "failed" in states else "passed" if "passed" in states else old.state,
        exit_status=old.exit_status if new.exit_status is None else new.exit_status,
        url=new.url or old.url,
        log_tail=new.log_tail,
    )


def _shard_of(text: str | None) -> tuple[int | None, int | None]:
    if not text:
        return None, None
    index, _, total = text.partition("/")
    if not all(x.isdecimal() and len(x) < 5 for x in (index, total)) or not 0 < int(index) <= int(
        total
    ):
        raise InputError(f"a shard is written I/N, with I from 1 to N, and not {text!r}")
    return int(index), int(total)


def _failures(reports: Sequence[Report]) -> set[str]:
    last = ({each.test.key: each.outcome for each in report.results} for report in reports)
    return {test for outcomes in last for test, outcome in outcomes.items() if outcome == "failed"}


def _lacks_results(reports: Sequence[Report]) -> bool:
    return any(each.problem and each.format != "coverage.py" for each in reports)


def _as_job(stored: StoredJob) -> Job:
    return Job(**{field: getattr(stored, field) for field in stored.__struct_fields__})


def _is_redone(
    snapshot: Snapshot, build: StoredBuild, old: Job, new: Job, reports: Sequence[Report]
) -> bool:
    """A second upload may be a retry or another shard. A retry runs what went wrong again."""
    theirs = [each for each in build.reports if each.job == old.id]
    unread = {each.name for each in theirs if each.problem}
    if (old.state != "failed" and not unread) or not unread <= {each.name for each in reports}:
        return False
    results = rows_of(snapshot, "test_results", ((build.source, each.key) for each in theirs))
    failed = snapshot.rows(
        f"""select test from {results}
            group by report, test having arg_max(outcome, attempt) = 'failed'"""
    )
    ran = {x.test.key for each in reports for x in each.results if x.outcome != "skipped"}
    if old.exit_status and not failed:
        return new.exit_status is not None
    return all(test in ran for (test,) in failed)


def _state_of(jobs: Sequence[Job], unread: set[str | None]) -> State:
    standing = [each for each in jobs if not each.retried]
    states = {each.state for each in standing}
    arrived = {(each.name, each.shard) for each in jobs}
    expected = {(each.name, n + 1) for each in jobs for n in range(each.shards or 0)}
    if "failed" in states:
        return "failed"
    if expected - arrived:
        return "running"
    is_known = "passed" in states and not any(each.id in unread for each in standing)
    return "passed" if is_known else "unknown"
