"""Which facts and overviews still hold, and which ones a change has outdated."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import msgspec

from lorehouse.memory.evidence import code_at, judging, readings_of
from lorehouse.memory.place import Place
from lorehouse.memory.storage import notebook_of
from lorehouse.memory.trees import code_of
from warehouse.errors import InputError
from warehouse.memory.code import Code
from warehouse.memory.conflicts import disagreement, rivals_of
from warehouse.memory.facts import HISTORY, Authority, Fact, Kind, Status
from warehouse.memory.freshness import AnchorState, Cause, Judged, State, severity
from warehouse.memory.notebook import Notebook, Problem
from warehouse.memory.overviews import JudgedOverview, is_within, judge_overview
from warehouse.memory.prints import label_of


class Evidence(msgspec.Struct, frozen=True, kw_only=True):
    path: str  # Where it is now.
    symbol: str
    lines: tuple[int, int] | None
    state: State
    cause: Cause | None
    reason: str | None
    diff: str | None
    moved_from: str | None


class FactStatus(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    text: str
    state: State
    reason: str | None
    kind: Kind
    status: Status
    author: str
    authority: Authority
    evidence: list[Evidence]


class OverviewStatus(msgspec.Struct, frozen=True, kw_only=True):
    folder: str
    state: State
    reason: str | None
    hot_paths: list[Evidence]


class Disagreement(msgspec.Struct, frozen=True, order=True):
    ids: tuple[str, str]
    reason: str


class MemoryStatus(msgspec.Struct, frozen=True, kw_only=True):
    repo: str
    ok: bool  # Whether nothing needs a person.
    facts: list[FactStatus]
    overviews: list[OverviewStatus]
    disagreements: list[Disagreement]
    problems: list[Problem]


class Outdated(msgspec.Struct, frozen=True):
    facts: list[FactStatus]
    overviews: list[OverviewStatus]


def memory_status(place: Place, paths: Sequence[str] = ()) -> MemoryStatus:
    """With `paths`, only what is or was in those files and folders."""
    notebook = notebook_of(place)
    with judging(place, notebook) as judge:
        wanted = [_known_path(place, notebook, judge.code, path) for path in paths] or [""]
        judged = [each for each in judge.facts(_live(notebook)) if _touches(each, wanted)]
        overviews = [
            _overview_status(judge_overview(judge, each))
            for each in notebook.overviews()
            if any(is_within(each.folder, x) or is_within(x, each.folder) for x in wanted)
        ]
    facts = [_fact_status(each) for each in judged]
    disagreements = _disagreements(notebook, [each.fact for each in judged])
    problems = [
        each
        for each in notebook.problems()
        if any(is_within(each.note.removesuffix(".md"), path) for path in wanted)
    ]
    states = {*(x.state for x in facts if x.kind not in HISTORY), *(x.state for x in overviews)}
    return MemoryStatus(
        repo=place.repo,
        ok=states <= {"fresh"} and not disagreements and not problems,
        facts=facts,
        overviews=overviews,
        disagreements=disagreements,
        problems=problems,
    )


def outdated_by(place: Place, base: str, apart_from: Collection[str] = ()) -> Outdated:
    """What was fresh at the revision `base`, and is not in the place's code now.

    Changes to the files `apart_from` are taken to have come before.
    """
    notebook, code = notebook_of(place), code_of(place)
    before = code_at(place, base).with_files_of(code, apart_from)
    with judging(place, notebook, code) as now:
        judged = now.facts([each for each in _live(notebook) if each.kind not in HISTORY])
        overviews = [judge_overview(now, each) for each in notebook.overviews()]
    with judging(place, notebook, before) as then:
        return Outdated(
            [
                _fact_status(each)
                for each in judged
                if each.state != "fresh" and then.facts([each.fact])[0].state == "fresh"
            ],
            [
                _overview_status(each)
                for each in overviews
                if each.state != "fresh" and judge_overview(then, each.overview).state == "fresh"
            ],
        )


def status_text(status: MemoryStatus, *, everything: bool = False) -> str:
    """What needs a person, worst first, then the counts."""
    facts = [x for x in status.facts if everything or (_is_notable(x) and x.kind not in HISTORY)]
    overviews = [each for each in status.overviews if everything or each.state != "fresh"]
    lines = [*_entries(facts, overviews)]
    lines += (f"withheld {' and '.join(x.ids)}: {x.reason}" for x in status.disagreements)
    lines += (f"problem  {x.note}:{x.line}: {x.message}" for x in status.problems)
    counts = [
        _counted("Facts", [each.state for each in status.facts if each.kind not in HISTORY]),
        _counted("Overviews", [each.state for each in status.overviews]),
        _counted("Records of merges", [x.state for x in status.facts if x.kind in HISTORY]),
    ]
    summary = " ".join(filter(None, counts)) or f"Nothing is remembered here in {status.repo}."
    return "\n".join([*lines, *[""] * bool(lines), summary])


def _live(notebook: Notebook) -> list[Fact]:
    return [each for each in notebook.facts() if each.status != "rejected"]


def _known_path(place: Place, notebook: Notebook, code: Code, text: str) -> str:
    """A slip of the pen must not look like a clean result."""
    noted = [*notebook.anchored_paths(), *(each.folder for each in notebook.overviews())]
    for path in readings_of(place, text):
        if not path or any(is_within(each, path) for each in (*noted, *code.entries)):
            return path
    raise InputError(f"there is no file or folder {text} in {place.repo}")


def _touches(judged: Judged, folders: Sequence[str]) -> bool:
    paths = {path for each in judged.anchors for path in (each.path, each.anchor.path)} or {""}
    return any(is_within(path, folder) for path in paths for folder in folders)


def _disagreements(notebook: Notebook, facts: Sequence[Fact]) -> list[Disagreement]:
    rivals = rivals_of(notebook, facts)
    found = {
        Disagreement((min(x.id, rival.id), max(x.id, rival.id)), disagreement(x, rival) or "")
        for x in facts
        for rival in rivals.get(x.id, ())
    }
    return sorted({each.ids: each for each in sorted(found)}.values())


def _fact_status(judged: Judged) -> FactStatus:
    fact = judged.fact
    return FactStatus(
        id=fact.id,
        text=fact.text,
        state=judged.state,
        reason=judged.reason,
        kind=fact.kind,
        status=fact.status,
        author=fact.author,
        authority=fact.authority,
        evidence=[_evidence(each) for each in judged.anchors],
    )


def _overview_status(judged: JudgedOverview) -> OverviewStatus:
    return OverviewStatus(
        folder=judged.overview.folder,
        state=judged.state,
        reason=judged.reason,
        hot_paths=[_evidence(each) for each in judged.hot_paths],
    )


def _evidence(now: AnchorState) -> Evidence:
    was = now.anchor
    has_moved = now.path != was.path or was.symbol not in ("", now.symbol)
    return Evidence(
        path=now.path,
        symbol=now.symbol,
        lines=now.lines,
        state=now.state,
        cause=now.cause,
        reason=now.reason,
        diff=now.diff,
        moved_from=label_of(was.path, was.symbol, was.lines) if has_moved else None,
    )


def _is_notable(fact: FactStatus) -> bool:
    return any(each.reason for each in fact.evidence)


def _entries(facts: Sequence[FactStatus], overviews: Sequence[OverviewStatus]) -> Iterator[str]:
    for fact in sorted(facts, key=lambda each: -severity(each.state)):
        mark = " (suggested)" * (fact.status == "suggested")
        yield f"{fact.state:<8} {fact.id}{mark}  {' '.join(fact.text.split())}"
        for each in fact.evidence:
            moved = f", moved from {each.moved_from}" if each.moved_from else ""
            yield f"    {each.reason or label_of(each.path, each.symbol, each.lines) + moved}"
            yield from _diff_lines(each)
    for overview in overviews:
        yield f"{overview.state:<8} overview of {overview.folder or '.'}/"
        yield from [f"    {overview.reason}"] if overview.reason else []
        for each in overview.hot_paths:
            yield from _diff_lines(each)


def _diff_lines(evidence: Evidence) -> list[str]:
    return [f"      {line}" for line in evidence.diff.split("\n")] if evidence.diff else []


def _counted(title: str, states: Sequence[State]) -> str:
    counts = Counter(sorted(states, key=severity))
    parts = ", ".join(f"{count:,} {state}" for state, count in counts.items())
    return f"{title}: {parts}." if parts else ""
