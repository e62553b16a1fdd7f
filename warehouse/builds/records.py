"""What a connector hands over, in terms that every CI shares."""

from datetime import datetime
from typing import ClassVar, Literal, NamedTuple

from msgspec import Struct

# A timeout is "failed". A job left out by a condition is "skipped". All that is not over is
# "running", and "blocked" waits for a person. "unknown" is for a run that left no results.
State = Literal["passed", "failed", "canceled", "skipped", "blocked", "running", "unknown"]
Outcome = Literal["passed", "failed", "skipped"]
Phase = Literal["setup", "run", "teardown"]
Format = Literal["junit", "coverage.py", "lcov", "go", "unknown"]


class CaseName(NamedTuple):
    """A test as its report names it. Only the repository can turn that into an id."""

    file: str
    suite: str
    name: str

    @property
    def key(self) -> str:
        return "\x1f".join(self)  # XML cannot hold this character.

    @classmethod
    def from_key(cls, key: str) -> "CaseName":
        return cls(*key.split("\x1f", 2))


class TestResult(Struct, frozen=True):
    """One attempt at one test."""

    __test__: ClassVar[bool] = False  # pytest would collect it by its name.

    test: CaseName
    outcome: Outcome
    seconds: float | None = None
    attempt: int = 1  # Above 1 if the runner itself tried again.
    message: str | None = None


class LineGroup(Struct, frozen=True, array_like=True):
    """Lines of one file that the same contexts ran."""

    lines: list[int]
    contexts: list[int]  # Positions in `Measured.contexts`.


class Measured(Struct, frozen=True):
    contexts: list[str]  # As the tool wrote them. The empty one is outside any test.
    files: dict[str, list[LineGroup]]  # By the path on the machine that ran the tests.


class Report(Struct, frozen=True, kw_only=True):
    """One artifact, as `connectors.reports.read_report` gives it.

    `job`, `name` and `attempt` identify it within its build.
    """

    name: str
    format: Format
    digest: str = ""  # Of its bytes.
    job: str | None = None  # A `Job.id`, if the CI says which job made it.
    attempt: int = 1  # Matters only without a job, which has its own.
    results: tuple[TestResult, ...] = ()
    coverage: Measured | None = None
    problem: str | None = None  # Why it could not be read.


class Job(Struct, frozen=True, kw_only=True):
    """One attempt at one job. A retry is another job, with the same name and shard."""

    id: str  # Unique in its build.
    name: str
    state: State
    attempt: int = 1
    retried: bool = False  # A later attempt replaces it.
    soft_failed: bool = False  # Its failure does not fail the build.
    exit_status: int | None = None
    shard: int | None = None  # From 1.
    shards: int | None = None
    url: str | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None
    log_tail: str | None = None  # Cleaned and redacted when stored. None keeps the stored one.


class Build(Struct, frozen=True, kw_only=True):
    """One run of a pipeline or workflow, with the jobs of all its attempts."""

    id: str  # Unique in its source, and the same after a retry.
    commit: str  # In full; "" if the CI does not know it.
    state: State
    created_at: datetime
    finished_at: datetime | None = None
    number: int | None = None  # What people call it.
    pipeline: str = ""  # Or workflow. Each has its own run of red and green.
    attempt: int = 1
    branch: str | None = None
    pull_request: int | None = None
    base_branch: str | None = None  # Of the pull request.
    message: str | None = None
    url: str | None = None
    whole_suite: bool | None = None  # None leaves it to be judged by the number of tests.
    jobs: tuple[Job, ...] = ()
    reports: tuple[Report, ...] = ()
