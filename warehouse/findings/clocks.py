"""Since when each candidate for dead code has been unreferenced. No sync can compute this again."""

import re
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from warehouse.findings import builds
from warehouse.findings.builds import Build
from warehouse.findings.model import Finding
from warehouse.findings.past import Past
from warehouse.state import open_state
from warehouse.text.roles import role_of
from warehouse.workspace import Workspace

DAY = 86_400
MOST_BUILDS_REVISITED = 4  # Each costs a graph. For the others, only their diffs are read.

_WORD = re.compile(r"[\w$]+")
_SCHEMA = f"""{builds.SCHEMA} create table if not exists unreferenced (
    repo text, finding text, key text not null, commit_id text not null,
    committed_at real not null, indexed_at real not null, primary key (repo, finding))"""


class Clock(NamedTuple):
    """A symbol, and the first build in which nothing referred to it."""

    key: str
    commit: str
    committed_at: float
    indexed_at: float

    def days_until(self, build: Build) -> float | None:
        """None while there is no second build."""
        by_syncs = build.confirmed_at - self.indexed_at
        if build.commit == self.commit:
            return by_syncs / DAY if by_syncs > 0 else None
        return max(by_syncs, build.committed_at - self.committed_at, 0) / DAY

    def has_run(self, days: int, build: Build) -> bool:
        span = self.days_until(build)
        return span is not None and span >= days


def clocks_of(workspace: Workspace, repo: str) -> dict[str, Clock]:
    """By the finding's id."""
    if not workspace.state_file.exists():
        return {}
    with open_state(workspace, _SCHEMA) as database:
        rows = database.execute("select * from unreferenced where repo = ?", (repo,))
        return {finding: Clock(*clock) for _, finding, *clock in rows}


def forget_clocks(workspace: Workspace, repo: str) -> None:
    if workspace.state_file.exists():
        with open_state(workspace, _SCHEMA) as database:
            for table in ("unreferenced", "graph_builds"):
                database.execute(f"delete from {table} where repo = ?", (repo,))


def wind_clocks(
    workspace: Workspace,
    repo: str,
    commit: str,
    links: str,
    candidates: Sequence[Finding],
    candidates_at: Callable[[str], Sequence[Finding]],
    past: Past,
) -> None:
    """Carry the clocks through the builds up to that of `commit`, which has `candidates`."""
    known = builds.builds_of(workspace, repo)
    while known and known[-1].commit != commit:  # A sync has overtaken us.
        known.pop()
    if not known:
        return
    first, last = known[0], known[-1]
    days = workspace.settings().findings.dead_after_days
    missed = [each for each in known[:-1] if each.links is None] if candidates else []
    # The graph of an earlier build cannot show what other repositories used at the time.
    starts_now = last.links is not None or first.links not in (None, links)
    clocks, before = clocks_of(workspace, repo), first.commit
    for build in (*(x for x in _worth_revisiting(missed, last, days) if past.has(x.commit)), last):
        found = candidates if build is last else candidates_at(build.commit)
        kept = _carried(clocks, found)
        names = {_name(each.key) for each in kept.values()}
        used = _mentions_removed(past, before, build.commit, names)
        start = (time.time(),) * 2 if starts_now else (build.committed_at, build.indexed_at)
        clocks = {each.id: Clock(_key(each), build.commit, *start) for each in found}
        clocks |= {id_: each for id_, each in kept.items() if _name(each.key) not in used}
        before = build.commit
    with open_state(workspace, _SCHEMA) as database:
        database.execute("delete from unreferenced where repo = ?", (repo,))
        database.executemany(
            "insert into unreferenced values (?, ?, ?, ?, ?, ?)",
            [(repo, id_, *clock) for id_, clock in clocks.items()],
        )
        sql = "delete from graph_builds where repo = ? and number < ?"
        database.execute(sql, (repo, last.number))
        database.execute("update graph_builds set links = ? where number = ?", (links, last.number))


def _worth_revisiting(missed: list[Build], last: Build, days: int) -> list[Build]:
    """The newest that is old enough to make a finding, and a spread of those after it."""
    clocks = (Clock("", each.commit, each.committed_at, each.indexed_at) for each in missed)
    start = max((n for n, clock in enumerate(clocks) if clock.has_run(days, last)), default=0)
    step = -(-len(missed[start:]) // MOST_BUILDS_REVISITED)
    return missed[start :: step or 1]


def _carried(clocks: Mapping[str, Clock], found: Sequence[Finding]) -> dict[str, Clock]:
    """A symbol that moves to another file keeps its clock."""
    ids = {each.id for each in found}
    moved = {clock.key: clock for id_, clock in clocks.items() if id_ not in ids}
    pairs = ((x.id, clocks.get(x.id) or moved.pop(_key(x), None)) for x in found)
    return {id_: clock for id_, clock in pairs if clock}


def _mentions_removed(past: Past, base: str, head: str, names: Collection[str]) -> set[str]:
    """A reference that came and went between two builds shows only in the commits."""
    if not names or base == head or not past.has(base):
        return set()
    lost: Counter[tuple[str, str]] = Counter()
    for edit in past.edits(base, head):
        if role_of(edit.path, "") not in ("docs", "changelog"):
            lost.update((edit.commit, x) for x in _WORD.findall(edit.removed) if x in names)
            lost.subtract((edit.commit, x) for x in _WORD.findall(edit.added) if x in names)
    return {name for _, name in +lost}


def _key(finding: Finding) -> str:
    return (finding.symbol or finding.id).removeprefix(f"{finding.repo}:{finding.path}#")


def _name(key: str) -> str:
    return next(iter(_WORD.findall(key.rpartition(".")[2])), key)
