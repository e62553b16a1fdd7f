"""Judges selections against builds that ran every test."""

from collections.abc import Collection, Sequence

import msgspec

from warehouse.builds.history import FullBuild
from warehouse.selection.model import Selection
from warehouse.selection.nesting import lineage


class Replay(msgspec.Struct, frozen=True, kw_only=True):
    build: str
    url: str | None
    commit: str
    base: str | None
    coverage_commit: str | None
    all: bool
    tests: int
    selected: int
    seconds: float
    selected_seconds: float
    # Each failure is in one of these. The last three were not selected.
    caught: list[str]
    already_failing: list[str]
    flaky: list[str]
    missed: list[str]


class Skipped(msgspec.Struct, frozen=True):
    build: str
    reason: str


class Audit(msgspec.Struct, frozen=True, kw_only=True):
    caught: int
    missed: int
    flaky: int
    already_failing: int
    seconds: float
    saved_seconds: float
    builds: Sequence[Replay]
    skipped: Sequence[Skipped]


def judge(
    build: FullBuild, selection: Selection, failing_before: Collection[str], flaky: Collection[str]
) -> Replay:
    ids = {next(lineage(test.id)) for test in selection.tests}
    # A file that fails to load is reported as one test, and any id within the file would load it.
    loaded = {each.partition("::")[0] for each in ids}
    chosen = {
        test
        for test in {*build.seconds, *build.failed}
        if selection.all or test in loaded or not ids.isdisjoint(lineage(test))
    }
    left = build.failed - chosen
    old = left.intersection(failing_before)
    unsteady = (left - old).intersection(flaky)
    return Replay(
        build=build.title,
        url=build.url,
        commit=build.commit,
        base=selection.base,
        coverage_commit=selection.coverage_commit,
        all=selection.all,
        tests=len({*build.seconds, *build.failed}),
        selected=len(chosen),
        seconds=round(sum(build.seconds.values()), 3),
        selected_seconds=round(sum(build.seconds.get(test, 0) for test in chosen), 3),
        caught=sorted(build.failed & chosen),
        already_failing=sorted(old),
        flaky=sorted(unsteady),
        missed=sorted(left - old - unsteady),
    )


def add_up(replays: Sequence[Replay], skipped: Sequence[Skipped]) -> Audit:
    return Audit(
        caught=sum(len(each.caught) for each in replays),
        missed=sum(len(each.missed) for each in replays),
        flaky=sum(len(each.flaky) for each in replays),
        already_failing=sum(len(each.already_failing) for each in replays),
        seconds=round(sum(each.seconds for each in replays), 3),
        saved_seconds=round(sum(each.seconds - each.selected_seconds for each in replays), 3),
        builds=replays,
        skipped=skipped,
    )
