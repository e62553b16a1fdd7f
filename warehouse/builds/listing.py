"""The stored builds of a repository, with their jobs and reports. Reads no test results."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from warehouse.builds.records import Format, State
from warehouse.settings.sources import ServiceSettings
from warehouse.store.snapshot import Snapshot, literals

# A build with a smaller share of the tests of the builds before it ran only a selection.
_LEAST_SHARE_OF_SUITE = 0.9
_BUILDS_COMPARED = 30


class StoredJob(Struct, frozen=True):
    id: str
    name: str
    state: State
    attempt: int
    retried: bool
    soft_failed: bool
    exit_status: int | None
    shard: int | None
    shards: int | None
    url: str | None


class StoredReport(Struct, frozen=True):
    key: str
    job: str | None
    name: str
    lane: str
    attempt: int
    format: Format
    tests: int
    problem: str | None


class StoredBuild(Struct, frozen=True):
    source: str
    id: str
    number: int | None
    pipeline: str
    commit: str
    branch: str | None
    pull_request: int | None
    base_branch: str | None
    state: State
    message: str | None
    url: str | None
    whole_suite: bool | None
    created_at: datetime
    jobs: list[StoredJob]
    reports: list[StoredReport]

    @property
    def title(self) -> str:
        own = self.id if not self.commit.startswith(self.id) else f"of {self.commit[:8]}"
        return f"build {self.number or own}"

    @property
    def unreadable(self) -> list[StoredReport]:
        """Those that no later attempt made up for."""
        retried = {job.id for job in self.jobs if job.retried}
        shards = {job.id: job.shard for job in self.jobs}
        read = [each for each in self.reports if not each.problem]
        return [
            each
            for each in self.reports
            if each.problem
            and each.job not in retried
            and not any(
                (x.lane, x.name, shards.get(x.job or "")) == (each.lane, each.name, shard)
                and x.attempt > each.attempt
                for shard in [shards.get(each.job or "")]
                for x in read
            )
        ]

    def missing_shards(self, formats: Collection[str]) -> list[str]:
        """As in "2/4", for each sharded job of which only some left a report in those formats."""
        reported = {x.job for x in self.reports if x.format in formats and not x.problem}
        present = defaultdict(set)
        for job in self.jobs:
            if job.shards and job.id in reported:
                # Some pipelines put the shard's number in the job's name.
                name = "".join(each for each in job.name if not each.isdigit())
                present[name, job.shards].add(job.shard)
        return [
            f"{shard}/{shards}"
            for (_, shards), found in present.items()
            for shard in range(1, shards + 1)
            if shard not in found
        ]


def build_sources(snapshot: Snapshot, repo: str | None) -> list[str]:
    """Those of the snapshot that hold builds of `repo`. None stands for no known repository."""
    return build_sources_by_repo(snapshot).get(repo, [])


def build_sources_by_repo(snapshot: Snapshot) -> dict[str | None, list[str]]:
    holding = [name for name, each in snapshot.manifests.items() if each.tables.get("builds")]
    sources = snapshot.workspace.settings().sources if holding else {}
    found: dict[str | None, list[str]] = {}
    for name in holding:
        if isinstance(settings := sources.get(name), ServiceSettings):
            found.setdefault(settings.repo, []).append(name)
    return found


def builds_where(
    snapshot: Snapshot, sources: Sequence[str], condition: str = "true", most: int | None = None
) -> list[StoredBuild]:
    """The newest first. `condition` is SQL over the columns of `stored_builds`."""
    if not sources:
        return []
    rows = snapshot.rows(
        f"""select source, build, number, pipeline, "commit", branch, pull_request, base_branch,
                   state, message, url, whole_suite, created
            from stored_builds where source in ({literals(sources)}) and ({condition})
            order by created desc, number desc, build limit {"all" if most is None else most}"""
    )
    if not rows:
        return []
    theirs = f"source in ({literals(sources)}) and build in ({literals({r[1] for r in rows})})"
    jobs, reports = defaultdict(list), defaultdict(list)
    for source, build, *job in snapshot.rows(
        f"""select source, build, job, name, state, attempt, retried, soft_failed, exit_status,
                   shard, shards, url
            from stored_build_jobs where {theirs}"""
    ):
        jobs[source, build].append(StoredJob(*job))
    for source, build, *report in snapshot.rows(
        f"""select source, build, report, job, name, lane, attempt, format, tests, problem
            from stored_build_reports where {theirs}"""
    ):
        reports[source, build].append(StoredReport(*report))
    fields: Iterable[tuple[Any, ...]] = (
        (*row[:-1], datetime.fromtimestamp(row[-1], UTC), jobs[row[:2]], reports[row[:2]])
        for row in rows
    )
    return [StoredBuild(*each) for each in fields]


def having_reports(formats: Iterable[str]) -> str:
    """A condition for `builds_where`."""
    return f"""(source, build) in (select (source, build) from stored_build_reports
                                   where format in ({literals(formats)}))"""


def rows_of(snapshot: Snapshot, table: str, reports: Iterable[tuple[str, str]]) -> str:
    """A subquery for what these reports hold, each a source and a key. It opens no other file."""
    keys = defaultdict(list)
    for source, key in reports:
        keys[source].append(key)
    each = (f"source = {literals([s])} and report in ({literals(k)})" for s, k in keys.items())
    return f"(from ({snapshot.scan_of(table, keys)}) where {' or '.join(each) or 'false'})"


def partial_builds(snapshot: Snapshot, sources: Collection[str]) -> set[tuple[str, str]]:
    """The source and id of each build that ran far fewer tests than its pipeline usually has."""
    rows = snapshot.rows(
        f"""with counted as (
                select source, build, sum(tests) as tests
                from (select r.source, r.build, r.tests
                      from stored_build_reports r
                      left join stored_build_jobs j using (source, build, job)
                      where r.source in ({literals(sources)}) and format = 'junit'
                        and j.retried is not true
                      group by r.source, r.build, lane, shard, r.name, tests)
                group by all)
            select source, build from counted
            join stored_builds using (source, build)
            qualify whole_suite is null and tests < {_LEAST_SHARE_OF_SUITE} * max(tests) over (
                partition by source, pipeline order by created
                rows between {_BUILDS_COMPARED} preceding and current row)"""
    )
    return set(rows)
