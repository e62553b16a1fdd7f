"""The words that the command line and MCP share."""

from typing import TYPE_CHECKING

from warehouse.text.wording import counted

if TYPE_CHECKING:
    from lorehouse.findings.deciding import Decided
    from lorehouse.findings.listing import Findings


def remarks_on(decided: "Decided", found: "Findings") -> list[str]:
    pulls = (f"in pull request {each}" for each in found.pulls.get(decided.finding.id, ()))
    by_model = ["suggested by a model"] if decided.finding.by == "model" else []
    return [*pulls, *by_model, *filter(None, [decided.note])]


def summary_of(found: "Findings", days: int, *, now: bool, dismissed: bool) -> str:
    parts = [counted(found.total, "finding")]
    if found.failures:
        parts[0] += ", in an incomplete list"
    if found.total > len(found.findings):
        parts.append(f"the first {len(found.findings):,} are shown")
    if found.dismissed:
        parts.append(f"{found.dismissed:,} {'of them' if dismissed else 'more'} dismissed")
    if found.waiting:
        until = f"to be unreferenced in two builds {days:,} days apart"
        parts.append(f"{found.waiting:,} {'of them' if now else 'more'} waiting {until}")
    return "; ".join(parts)
