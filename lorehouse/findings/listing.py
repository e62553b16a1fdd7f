"""The `findings` operation: one queue of what stands in the code and in open pull requests."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from warehouse.findings.model import Finding, Priority
from warehouse.findings.reviews import drop_review as drop_review
from warehouse.findings.reviews import store_review as store_review
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    from lorehouse.findings.deciding import Decided


class Failure(msgspec.Struct, frozen=True):
    repo: str
    rule: str  # Whose findings are missing.
    error: str


class Findings(msgspec.Struct, frozen=True, kw_only=True):
    findings: "list[Decided]"  # The most urgent first.
    total: int  # Those past the limit included.
    pulls: dict[str, list[int]]  # By finding id, the open pull requests that it came with.
    waiting: int  # Dead code that has not been unreferenced for long enough.
    dismissed: int  # How many of those that match are dismissed or suppressed.
    failures: list[Failure]  # With any, the list is incomplete.
    notes: list[str]


def list_findings(
    workspace: Workspace,
    *,
    repos: Sequence[str] | None = None,
    visible: Sequence[str] | None = None,
    now: bool = False,
    rules: Sequence[str] = (),
    priority: Priority = "low",
    paths: Sequence[str] = (),
    dismissed: bool = False,
    limit: int | None = None,
) -> Findings:
    """Refreshes what is behind. `priority` is the lowest to list; `dismissed` lists those too."""
    raise NotImplementedError


def find_finding(workspace: Workspace, id: str, visible: Sequence[str] | None = None) -> "Decided":
    """Waiting and dismissed ones too. Raises InputError, whether it is hidden or absent."""
    raise NotImplementedError
