"""Hands a repository's history to the detectors, for Dagster and the commands alike."""

from collections.abc import Collection

from connectors.git.edits import BranchPast
from connectors.git.origin import Origin
from warehouse.findings.refreshing import refresh
from warehouse.findings.results import STANDING_RULES, Outcome
from warehouse.store.snapshot import Snapshot


def refresh_findings(
    snapshot: Snapshot, repo: str, rules: Collection[str] = STANDING_RULES
) -> dict[str, Outcome]:
    """By rule, the outcome of each detector that was behind. `snapshot` holds every source."""
    workspace = snapshot.workspace
    settings = workspace.settings().repo(repo)
    # Nothing is fetched, so no token is needed.
    origin = Origin(settings.location, workspace.mirror_dir(repo), settings.branch, None)
    return refresh(snapshot, repo, BranchPast(origin.repository), rules)
