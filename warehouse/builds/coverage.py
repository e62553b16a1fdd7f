"""Which tests ran which lines, at the nearest commit that has coverage. Imports no pyarrow."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import msgspec

from warehouse.builds.listing import (
    StoredBuild,
    build_sources,
    builds_where,
    having_reports,
    partial_builds,
    rows_of,
)
from warehouse.builds.measurements import Summary
from warehouse.builds.names import Names
from warehouse.builds.records import LineGroup, Phase
from warehouse.store.snapshot import Snapshot, literals

FORMATS = ("coverage.py", "lcov", "go")
MOST_COMMITS_TRIED = 5
# So many tests with not one line in common can only be the work of the sysmon core.
_TESTS_THAT_MUST_SHARE = 20


class Run(NamedTuple):
    test: str
    phase: Phase


class Doubt(NamedTuple):
    kind: Literal["no contexts", "sysmon", "missing", "partial", "failed", "untraced"]
    reason: str  # A clause for people, as in "shard 2/4 of build 7 left no coverage".
    tests: frozenset[str] = frozenset()  # If any, the doubt is about these tests alone.


class FileCoverage:
    """Line numbers are those of the coverage's commit."""

    def __init__(self) -> None:
        self.import_lines: set[int] = set()  # Run outside any test. Tests may have run them too.
        self.groups: list[tuple[list[int], list[Run]]] = []  # Lines, and what ran all of them.

    def runs_of(self, lines: Iterable[int]) -> set[Run]:
        """What ran any of these lines."""
        wanted = set(lines)
        return {run for own, runs in self.groups if not wanted.isdisjoint(own) for run in runs}


class _Part(NamedTuple):
    """One report."""

    source: str
    key: str
    runs: list[Run | None]  # For each of its contexts.
    paths: dict[str, str]  # The repository's, by the report's.
    shares_lines: bool

    @property
    def tests(self) -> set[str]:
        return {run.test for run in self.runs if run}


class Coverage:
    """All the shards and jobs of one commit's builds, merged.

    If any report tells tests apart, those that do not are left out, and so are their files.
    """

    def __init__(
        self, snapshot: Snapshot, repo: str, names: Names, builds: Sequence[StoredBuild]
    ) -> None:
        self._snapshot, self._repo, self._names, self._builds = snapshot, repo, names, builds
        self._read: dict[str, FileCoverage] = {}
        self.commit = builds[0].commit
        parts = list(self._read_parts())
        self._parts = [part for part in parts if any(part.runs)] or parts
        # Every file that was measured, even if none of its lines ran.
        self.files = frozenset(path for part in self._parts for path in part.paths.values())
        # The tests that ran some measured line.
        self.traced = frozenset(test for part in self._parts for test in part.tests)

    @cached_property
    def tests(self) -> frozenset[str]:
        """Every test of those builds, whether traced, untraced or skipped."""
        return self.traced.union(self._outcomes)

    @cached_property
    def skipped(self) -> frozenset[str]:
        return frozenset(test for test, (ran, _) in self._outcomes.items() if not ran)

    @cached_property
    def doubts(self) -> list[Doubt]:
        return [*self._doubts_of_all(), *self._doubts_of_some()]

    @property
    def is_trusted(self) -> bool:
        """Whether it can be relied on for every test that no doubt names."""
        return all(doubt.tests for doubt in self.doubts)

    def read(self, paths: Collection[str]) -> dict[str, FileCoverage]:
        """Those of `paths` that were measured. One query, so ask for many at once."""
        if new := {path for path in paths if path in self.files and path not in self._read}:
            parts = {(part.source, part.key): part for part in self._parts}
            theirs = {own for x in self._parts for own, path in x.paths.items() if path in new}
            found = {path: FileCoverage() for path in new}
            rows = rows_of(self._snapshot, "coverage_lines", parts)
            for source, key, path, lines in self._snapshot.rows(
                f"select source, report, path, lines from {rows} where path in ({literals(theirs)})"
            ):
                part = parts[source, key]
                if file := found.get(part.paths.get(path, "")):
                    _add(file, part, msgspec.msgpack.decode(lines, type=list[LineGroup]))
            self._read |= found
        return {path: self._read[path] for path in paths if path in self._read}

    def file(self, path: str) -> FileCoverage | None:
        return self.read([path]).get(path)

    def _rows(self, table: str, formats: Collection[str]) -> str:
        reports = (
            (build.source, report.key)
            for build in self._builds
            for report in build.reports
            if report.format in formats
        )
        return rows_of(self._snapshot, table, reports)

    def _read_parts(self) -> Iterator[_Part]:
        for source, key, blob in self._snapshot.rows(
            f"select source, report, summary from {self._rows('coverage_reports', FORMATS)}"
        ):
            summary = msgspec.msgpack.decode(blob, type=Summary)
            runs = [Run(*x) if x else None for x in map(self._names.context, summary.contexts)]
            paths = self._names.files.relocated(summary.files)
            yield _Part(source, key, runs, paths, summary.shares_lines)

    @cached_property
    def _outcomes(self) -> dict[str, tuple[bool, bool]]:
        """Whether each test in the JUnit ran, and whether it ever passed."""
        rows = self._snapshot.rows(
            f"""select test, any_value(id), bool_or(outcome != 'skipped'),
                       bool_or(outcome = 'passed')
                from {self._rows("test_results", ["junit"])}
                left join stored_test_ids using (source, test) group by test"""
        )
        return {self._names.id_of(key, known): (ran, passed) for key, known, ran, passed in rows}

    def _doubts_of_all(self) -> Iterator[Doubt]:
        if not self.files:
            yield Doubt("missing", "no file that it measured was found in the repository")
        elif not self.traced:
            advice = "record it with `pytest --cov --cov-context=test`"
            yield Doubt("no contexts", f"it does not say which test ran a line: {advice}")
        elif any(map(self._credits_only_the_first, self._parts)):
            advice = "record it with COVERAGE_CORE=ctrace"
            yield Doubt("sysmon", f"it credits a line only to the first test to run it: {advice}")
        partial = partial_builds(self._snapshot, {build.source for build in self._builds})
        flaws = [list(_flaws(each, (each.source, each.id) in partial)) for each in self._builds]
        sound = {(b.source, b.pipeline) for b, f in zip(self._builds, flaws, strict=True) if not f}
        for build, found in zip(self._builds, flaws, strict=True):
            yield from () if (build.source, build.pipeline) in sound else found

    def _doubts_of_some(self) -> Iterator[Doubt]:
        outcomes = self._outcomes.items()
        if failed := frozenset(test for test, (ran, passed) in outcomes if ran and not passed):
            yield Doubt("failed", "it failed in that build, so it may have stopped early", failed)
        untraced = frozenset(
            test
            for test, (ran, _) in outcomes
            # `dynamic_context` names a test without its case.
            if ran and test not in self.traced and test.partition("[")[0] not in self.traced
        )
        if untraced and self.traced:
            yield Doubt("untraced", "it ran in that build, but has no coverage", untraced)

    def _credits_only_the_first(self, part: _Part) -> bool:
        """The data does not name its core, but sysmon's never has two tests on one line."""
        if part.shares_lines or len(part.tests) < 2:
            return False
        if len(part.tests) >= _TESTS_THAT_MUST_SHARE:
            return True
        files = self.read(set(part.paths.values()))
        for path, line, target, first, last in self._snapshot.rows(
            f"""select r.path, r.line, s.path, s.start_line, s.end_line
                from stored_refs r join stored_symbols s
                  on (s.source, s.path, s.key) = (r.source, r.target_path, r.target_key)
                where r.source = {literals([self._repo])} and r.kind = 'call' and r.resolved
                  and s.kind in ('function', 'method') and r.path in ({literals(files)})
                  and s.path in ({literals(files)})"""
        ):
            callers = {run.test for run in files[path].runs_of([line])}
            credited = {run.test for run in files[target].runs_of(range(first, last + 1))}
            if credited and callers - credited:
                return True
        return False


def coverage_near(snapshot: Snapshot, repo: str, commits: Sequence[str]) -> Coverage | None:
    """The nearest coverage that can be trusted, or else the nearest. `commits` are nearest first.

    The snapshot must hold the build sources too: see `Settings.services_about`.
    """
    if not commits or not (sources := build_sources(snapshot, repo)):
        return None
    measured = having_reports(FORMATS)
    among = f"source in ({literals(sources)}) and {measured}"
    known = {c for (c,) in snapshot.rows(f'select "commit" from stored_builds where {among}')}
    names, nearest = Names(snapshot, repo), None
    for commit in [each for each in commits if each in known][:MOST_COMMITS_TRIED]:
        builds = builds_where(snapshot, sources, f'"commit" = {literals([commit])} and {measured}')
        own = [build for build in builds if build.pull_request is None]
        coverage = Coverage(snapshot, repo, names, own or builds)
        if coverage.is_trusted:
            return coverage
        nearest = nearest or coverage
    return nearest


def _add(file: FileCoverage, part: _Part, groups: list[LineGroup]) -> None:
    for group in groups:
        runs = [run for context in group.contexts if (run := part.runs[context])]
        if runs:
            file.groups.append((group.lines, runs))
        if len(runs) < len(group.contexts):
            file.import_lines.update(group.lines)


def _flaws(build: StoredBuild, is_small: bool) -> Iterator[Doubt]:
    for report in build.unreadable:
        yield Doubt("missing", f"{report.name} of {build.title} could not be read")
    if shards := build.missing_shards(FORMATS):
        yield Doubt("missing", f"shard {', '.join(shards)} of {build.title} left no coverage")
    if build.state in ("running", "canceled"):
        yield Doubt("partial", f"{build.title} did not finish")
    elif build.whole_suite is False or is_small:
        yield Doubt("partial", f"{build.title} ran only part of the suite")
    if build.pull_request is not None:
        yield Doubt("partial", f"{build.title} is of a pull request, which may be built as merged")
