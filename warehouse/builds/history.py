"""What past builds say of each test, and the builds that an audit can replay."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import astuple

from warehouse.builds.listing import (
    StoredBuild,
    build_sources,
    builds_where,
    having_reports,
    partial_builds,
    rows_of,
)
from warehouse.builds.names import Names
from warehouse.store.snapshot import Snapshot, literals

RECENT_BUILDS = 20


class History(Struct, frozen=True):
    """One test, over the builds that were looked at."""

    seconds: float | None  # The median of its passes, or else of its failures.
    runs: int  # Builds in which it ran.
    failures: int  # Builds that it ended as failed.
    flakes: int  # Commits at which it both failed and passed, in the same job.
    builds_since_failure: int | None  # 0 if it failed in the newest build.
    builds_since_flake: int | None = None
    builds_since_pass: int | None = None
    builds_since_run: int = 0

    @property
    def is_flaky(self) -> bool:
        return self.flakes > 0


class FullBuild(Struct, frozen=True):
    source: str
    id: str
    title: str  # As in "build 12".
    url: str | None
    commit: str
    branch: str | None
    pull_request: int | None
    base_branch: str | None
    created_at: datetime
    failed: frozenset[str]  # After every retry.
    flaky: frozenset[str]  # Failed, then passed.
    seconds: dict[str, float]  # For every test that ran.


class Verdict(Struct, frozen=True):
    """How one test ended in one build."""

    test: str
    key: str  # Its `CaseName.key`.
    failed: bool  # In any job, after every retry.
    flaked: bool
    seconds: float
    message: str | None  # Of its last failure.
    report: str | None  # The key of the report that holds that failure.


def histories(snapshot: Snapshot, repo: str, builds: int = RECENT_BUILDS) -> dict[str, History]:
    """By test id, over the newest `builds` that have test results. Empty if there are none."""
    recent = tested_builds(snapshot, build_sources(snapshot, repo), builds)
    return histories_in(snapshot, Names(snapshot, repo), recent)


def full_builds(snapshot: Snapshot, repo: str, most: int = 50) -> list[FullBuild]:
    """The newest builds that finished, and ran the whole suite as far as we can tell."""
    if not (sources := build_sources(snapshot, repo)):
        return []
    condition = "state in ('passed', 'failed') and whole_suite is not false and \"commit\" != ''"
    partial, names = partial_builds(snapshot, sources), Names(snapshot, repo)
    whole = [
        build
        for build in tested_builds(snapshot, sources, None, condition)
        if (build.source, build.id) not in partial
        and not build.missing_shards(["junit"])
        and not any(each.format in ("junit", "unknown") for each in build.unreadable)
    ]
    return [_replayable(build, verdicts(snapshot, names, build)) for build in whole[:most]]


def tested_builds(
    snapshot: Snapshot, sources: Sequence[str], most: int | None, condition: str = "true"
) -> list[StoredBuild]:
    return builds_where(snapshot, sources, f"{having_reports(['junit'])} and {condition}", most)


def histories_in(
    snapshot: Snapshot,
    names: Names,
    builds: Sequence[StoredBuild],
    condition: str = "true",
    *,
    only_troubled: bool = False,
) -> dict[str, History]:
    """`builds` come newest first. `condition` chooses tests, by the column `test`."""
    if only_troubled:
        failures = f"select test from {_results(snapshot, builds)} where outcome = 'failed'"
        condition = f"({condition}) and test in ({failures})"
    if not (attempts := _attempts_sql(snapshot, builds, condition)):
        return {}
    rows = snapshot.rows(
        f"""with attempts as not materialized ({attempts}),
            usual as (
                select test, any_value(source) as source, count(distinct age) as runs,
                       min(age) as latest, min(age) filter (not failed) as passed,
                       coalesce(median(seconds) filter (not failed), median(seconds)) as seconds
                from attempts group by test),
            troubled as (from attempts semi join (from attempts where failed) using (test)),
            failures as (
                select test, count(distinct age) as failures, min(age) as since
                from (select test, age from troubled group by test, age, lane
                      having arg_max(failed, turn))
                group by test),
            flakes as (
                select test, count(distinct code) as flakes, min(age) as flaked
                from (select test, code, min(age) filter (failed) as age
                      from troubled group by test, code, lane
                      having bool_or(failed) and not bool_and(failed))
                group by test)
            select test, id, seconds, runs, coalesce(failures, 0), coalesce(flakes, 0),
                   since, flaked, passed, latest
            from usual left join failures using (test) left join flakes using (test)
            left join stored_test_ids using (source, test)
            order by runs"""
    )
    found: dict[str, History] = {}
    for key, stored, *figures in rows:
        test, history = names.id_of(key, stored), History(*figures)
        found[test] = _combined(found[test], history) if test in found else history
    return found


def verdicts(
    snapshot: Snapshot, names: Names, build: StoredBuild, *, only_troubled: bool = False
) -> list[Verdict]:
    """Skipped tests have none."""
    if not (attempts := _attempts_sql(snapshot, [build])):
        return []
    rows = snapshot.rows(
        f"""select test, any_value(id), bool_or(failed), bool_or(flaked),
                   coalesce(max(seconds), 0), arg_max(message, failed), arg_max(report, failed)
            from (select source, test, arg_max(failed, turn) as failed,
                         bool_or(failed) and not bool_and(failed) as flaked,
                         arg_max(seconds, turn) as seconds,
                         arg_max(message, turn) filter (failed) as message,
                         arg_max(report, turn) filter (failed) as report
                  from ({attempts}) a group by source, test, lane
                  {"having bool_or(a.failed)" if only_troubled else ""})
            left join stored_test_ids using (source, test)
            group by test order by test"""
    )
    return [Verdict(names.id_of(key, stored), key, *rest) for key, stored, *rest in rows]


def _results(snapshot: Snapshot, builds: Sequence[StoredBuild]) -> str:
    keys = ((build.source, each.key) for build in builds for each in build.reports if each.tests)
    return rows_of(snapshot, "test_results", keys)


def _attempts_sql(
    snapshot: Snapshot, builds: Sequence[StoredBuild], condition: str = "true"
) -> str | None:
    """One row an attempt. `age` is its build's position, and `code` is the same for one commit."""
    lanes: dict[object, int] = {}
    codes: dict[object, int] = {}
    values = []
    for age, build in enumerate(builds):
        # A pull request's commit is tested as merged, which is other code than the commit alone.
        code = codes.setdefault((build.commit or age, build.pull_request), len(codes))
        for report in (each for each in build.reports if each.tests):
            lane = lanes.setdefault((build.source, build.pipeline, report.lane), len(lanes))
            key = literals([build.source, report.key])
            values.append(f"({key}, {age}, {code}, {lane}, {report.attempt})")
    if not values:
        return None
    # Of two results in one turn, the failure counts.
    return f"""select source, report, test, age, code, lane, seconds, message,
                      outcome = 'failed' as failed,
                      (round::bigint << 32) + (attempt << 1) + (outcome = 'failed')::int as turn
               from (from {_results(snapshot, builds)} where outcome != 'skipped' and {condition})
               join (values {", ".join(values)}) v(source, report, age, code, lane, round)
               using (source, report)"""


def _combined(rarer: History, usual: History) -> History:
    """One test can be reported under two names, as when the checkout's folder varies."""
    pairs = list(zip(astuple(rarer), astuple(usual), strict=True))
    counts = [sum(pair) for pair in pairs[1:4]]
    ages = [min((age for age in pair if age is not None), default=None) for pair in pairs[4:]]
    return History(usual.seconds, *counts, *ages)


def _replayable(build: StoredBuild, ended: Sequence[Verdict]) -> FullBuild:
    return FullBuild(
        *(build.source, build.id, build.title, build.url, build.commit, build.branch),
        *(build.pull_request, build.base_branch, build.created_at),
        failed=frozenset(each.test for each in ended if each.failed),
        flaky=frozenset(each.test for each in ended if each.flaked),
        seconds={each.test: each.seconds for each in ended},
    )
