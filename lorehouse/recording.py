"""The `record` operation: takes one job's reports from any CI."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from msgspec.structs import replace

from connectors.git.repository import Repository
from connectors.recorded.uploads import Run, Upload, build_with, job_of, reports_in
from connectors.repos import origin_of
from warehouse.builds.records import Build, Report, State
from warehouse.builds.store import replace_builds
from warehouse.errors import InputError, LorehouseError
from warehouse.search.index import update_index
from warehouse.store.batches import committing
from warehouse.store.snapshot import Snapshot
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace

_FULL_COMMIT = re.compile(r"[0-9a-fA-F]{40}([0-9a-fA-F]{24})?")
_MOST_LABEL_CHARACTERS = 2_000


@dataclass(frozen=True, slots=True)
class Recorded:
    source: str
    build: str
    commit: str
    branch: str | None
    state: State  # Of the whole build, with what was recorded before.
    changed: bool
    tests: int
    failed: int
    measured_files: int
    problems: list[str]  # Reports that could not be read. They are recorded as such.
    notes: list[str]


def record(
    workspace: Workspace,
    repo: str,
    run: Run,
    uploads: Sequence[Upload],
    checkout: Repository | None = None,
) -> Recorded:
    """Add one job to a build of `repo`, and leave its source ready. Twice changes nothing."""
    _check(run, uploads)
    repositories = [*filter(None, [checkout]), *_own_repository(workspace, repo)]
    run = replace(run, commit=_full_commit(run.commit, repositories))
    reports = reports_in(uploads)
    job = job_of(run, reports)
    store = SourceStore(workspace, _recorded_source(workspace, repo))
    with store.lock():
        build = build_with(Snapshot.newest(workspace, [store.name]), store.name, run, job, reports)
        if not build.branch and not build.pull_request:
            build = replace(build, branch=_branch_of(workspace, repo, run.commit, repositories))
        with committing(store) as batch:
            changed = replace_builds(batch.draft, [build])
        update_index(workspace, store.name)
    return _outcome(store.name, build, reports, bool(changed))


def _check(run: Run, uploads: Sequence[Upload]) -> None:
    if not uploads and run.exit_status is None:
        raise InputError("there is nothing to record: give a JUnit or coverage file")
    for field in ("commit", "branch", "build", "job", "url"):
        text = getattr(run, field) or ""
        if not text.isprintable() or len(text) > _MOST_LABEL_CHARACTERS:
            raise InputError(f"the {field} must be one short line of text")
    if run.url and not re.match(r"https?://[^\s/@]+(/\S*)?$", run.url):
        raise InputError("the URL must start with http:// or https://, and hold no password")
    if any(abs(number or 0) >= 2**32 for number in (run.pull_request, run.exit_status)):
        raise InputError("the pull request or exit status is too large a number")


def _own_repository(workspace: Workspace, repo: str) -> list[Repository]:
    """Nothing is fetched, so a URL that was never synced has none."""
    settings = workspace.settings().repo(repo)
    repository = origin_of(workspace, repo, replace(settings, token_env=None)).repository
    return [repository] if repository.path.is_dir() else []


def _full_commit(revision: str, repositories: Sequence[Repository]) -> str:
    if _FULL_COMMIT.fullmatch(revision):
        return revision.lower()  # CI often knows of a commit before we do.
    for repository in repositories:
        if revision and (commit := repository.resolve(revision)):
            return commit
    raise InputError(f"{revision!r} is not a known commit: give its full SHA")


def _branch_of(
    workspace: Workspace, repo: str, commit: str, repositories: Sequence[Repository]
) -> str | None:
    """The indexed branch if it has the commit, or else the one branch that ends in it."""
    indexed = SourceStore(workspace, repo).published()
    for repository in repositories:
        with suppress(LorehouseError):
            listing = ("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
            having = repository.read(*listing, f"--contains={commit}").decode(errors="replace")
            if indexed and indexed.branch in having.split():
                return indexed.branch
            ending = repository.read(*listing, f"--points-at={commit}").decode(errors="replace")
            if len(ending.split()) == 1:
                return ending.strip()
    return None


def _recorded_source(workspace: Workspace, repo: str) -> str:
    def existing() -> str | None:
        settings = workspace.settings()
        about = settings.services_about([repo])
        return next((name for name in about if settings.sources[name].kind == "recorded"), None)

    if name := existing():
        return name
    with workspace.editing_settings() as document:
        if name := existing():  # Another shard came first.
            return name
        taken = {each.lower() for each in workspace.settings().sources}
        names = (f"{repo[:85]}-recorded{f'-{n}' * (n > 1)}" for n in count(1))
        name = next(each for each in names if each.lower() not in taken)
        document["sources"][name] = {"kind": "recorded", "location": repo, "repo": repo}
    return name


def _outcome(source: str, build: Build, reports: Sequence[Report], changed: bool) -> Recorded:
    last = {result.test: result.outcome for report in reports for result in report.results}
    measured = {each.name: each.coverage for each in reports if each.coverage}
    notes = [
        f"{name} does not say which test ran a line, so it cannot sharpen `select`"
        for name, coverage in measured.items()
        if not any(coverage.contexts)
    ]
    if any(not test.file and test.suite == test.name for test in last):
        notes.append(
            "jest-junit leaves out paths, and files that fail to load, unless"
            " JEST_JUNIT_ADD_FILE_ATTRIBUTE and JEST_JUNIT_REPORT_TEST_SUITE_ERRORS are true"
        )
    empty = (x.name for x in reports if x.format == "junit" and not x.results and not x.problem)
    return Recorded(
        *(source, build.id, build.commit, build.branch, build.state, changed),
        tests=len(last),
        failed=sum(outcome == "failed" for outcome in last.values()),
        measured_files=len({path for each in measured.values() for path in each.files}),
        problems=[
            f"{each.name} cannot be read: {each.problem}" for each in reports if each.problem
        ],
        notes=[*notes, *(f"{name} lists no test" for name in empty)],
    )
