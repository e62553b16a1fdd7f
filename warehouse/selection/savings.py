"""How much test time the selections that were handed to a runner have saved."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from warehouse.selection.fitting import Suite
from warehouse.selection.nesting import lineage, path_of
from warehouse.selection.ordering import Record
from warehouse.selection.plans import Plan
from warehouse.settings.retention import horizon
from warehouse.state import open_state
from warehouse.workspace import Workspace

_SCHEMA = """create table if not exists selections (
    change text primary key, repo text not null, sources text not null, at text not null,
    suite_seconds real not null, selected_seconds real not null
)"""


@dataclass(frozen=True, slots=True)
class Saving:
    """Both times are what the same tests usually took in recorded builds."""

    repo: str
    at: datetime
    suite_seconds: float
    selected_seconds: float

    @property
    def saved_seconds(self) -> float:
        return self.suite_seconds - self.selected_seconds


@dataclass(frozen=True, slots=True)
class Savings:
    timed: list[Saving]  # Oldest first.
    untimed: int  # Selections among tests that no build had timed.

    @property
    def suite_seconds(self) -> float:
        return sum(each.suite_seconds for each in self.timed)

    @property
    def saved_seconds(self) -> float:
        return sum(each.saved_seconds for each in self.timed)


def saving_of(repo: str, plan: Plan, suite: Suite, records: Sequence[Record]) -> Saving:
    """What a budget left out was affected, so it does not count as saved."""
    files = set(suite.files())
    timed = {x.id: x.seconds or 0.0 for x in records if path_of(x.id) in files and suite.fit(x.id)}
    work = plan.whole
    ids = {next(lineage(test.id)) for test in (*work.tests, *work.left_out)}
    runs_all = work.all or any(job.all for job in plan.jobs)
    selected = (t for test, t in timed.items() if runs_all or not ids.isdisjoint(lineage(test)))
    return Saving(repo, datetime.now(UTC), sum(timed.values()), sum(selected))


def keep_saving(workspace: Workspace, change: str, saving: Saving, sources: Sequence[str]) -> None:
    """The shards and retries of one `change` count once. `sources` gave the times."""
    read = json.dumps([saving.repo, *sources])
    times = (saving.at.isoformat(), saving.suite_seconds, saving.selected_seconds)
    with open_state(workspace, _SCHEMA) as database:
        database.execute("delete from selections where at < ?", [_oldest(workspace)])
        database.execute(
            "insert or replace into selections values (?, ?, ?, ?, ?, ?)",
            (change, saving.repo, read, *times),
        )


def savings(workspace: Workspace, visible: Sequence[str] | None = None) -> Savings:
    """Of those that are kept, and only where every source of the times is `visible`."""
    seen = set(workspace.settings().sources if visible is None else visible)
    with open_state(workspace, _SCHEMA) as database:
        rows = database.execute(
            """select sources, repo, at, suite_seconds, selected_seconds from selections
               where at >= ? order by at""",
            [_oldest(workspace)],
        ).fetchall()
    found = [
        Saving(repo, datetime.fromisoformat(at), suite, selected)
        for sources, repo, at, suite, selected in rows
        if seen.issuperset(json.loads(sources))
    ]
    timed = [each for each in found if each.suite_seconds]
    return Savings(timed, len(found) - len(timed))


def _oldest(workspace: Workspace) -> str:
    before = horizon(workspace.settings().retention.selection_days)
    return before.isoformat() if before else ""
