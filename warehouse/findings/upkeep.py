"""What `status`, `doctor` and `remove` need to know of findings."""

from typing import Literal

from warehouse.errors import LorehouseError
from warehouse.findings.clocks import clocks_of, forget_clocks
from warehouse.findings.freshness import rules_behind
from warehouse.findings.results import STANDING_RULES, Outcome, ResultStore, errors_of
from warehouse.findings.reviews import drop_review
from warehouse.store.snapshot import Snapshot
from warehouse.workspace import Workspace

State = Literal["not computed", "behind", "up to date", "failed"]


def findings_state(snapshot: Snapshot, repo: str) -> State:
    """`snapshot` holds every source."""
    outcomes = _outcomes(snapshot.workspace, repo)
    if not outcomes or repo not in snapshot.repos:
        return "not computed"
    if any(each.error for each in outcomes.values()):
        return "failed"
    try:
        is_behind = rules_behind(snapshot, snapshot.workspace.settings(), repo)
    except LorehouseError:
        return "failed"
    return "behind" if is_behind else "up to date"


def check_findings(workspace: Workspace, repo: str) -> str:
    """Being behind is no problem: whoever reads them refreshes them."""
    ResultStore(workspace, repo).verify()
    clocks = clocks_of(workspace, repo)
    if errors := errors_of(_outcomes(workspace, repo)):
        raise LorehouseError(f"{errors}; `lorehouse findings` tries again")
    state = findings_state(Snapshot.readable(workspace), repo)
    return f"{state}; unreferenced symbols on the clock: {len(clocks):,}"


def forget_findings(workspace: Workspace, source: str) -> None:
    """With the history that no sync brings back, so this is only for a source that is removed."""
    ResultStore(workspace, source).delete()
    forget_clocks(workspace, source)
    drop_review(workspace, source)


def _outcomes(workspace: Workspace, repo: str) -> dict[str, Outcome]:
    store = ResultStore(workspace, repo)
    return {rule: each for rule in STANDING_RULES if (each := store.outcome(rule))}
