"""Kept memories about the code that a change touches."""

from collections.abc import Sequence

from warehouse.findings.model import Evidence, Finding
from warehouse.memory.citing import link_of
from warehouse.memory.freshness import AnchorState, Judged, severity
from warehouse.review.change import Change
from warehouse.review.remarks import remark, shortened
from warehouse.text.redaction import redact

_MOST_CHARACTERS = 600


def memories_touched(
    change: Change, before: Sequence[Judged], after: Sequence[Judged]
) -> list[Finding]:
    """`before` and `after` are the same facts, judged on either side of the change."""
    findings = []
    for then, now in zip(before, after, strict=True):
        pairs = zip(then.anchors, now.anchors, strict=True)
        touched = [(old, new) for old, new in pairs if _is_touched(change, old, new)]
        if touched and then.state != "invalid":
            old, new = max(touched, key=lambda pair: _is_outdated(*pair))
            findings.append(_finding(change, now, old, new))
    return findings


def _is_outdated(old: AnchorState, new: AnchorState) -> bool:
    """Any edit makes a fact about a whole file stale, which says little."""
    is_exact = old.symbol or old.lines or new.state == "invalid"
    is_worse = severity(new.state) > severity(old.state)
    return bool(is_worse and is_exact and new.cause in ("changed", "deleted"))


def _is_touched(change: Change, old: AnchorState, new: AnchorState) -> bool:
    if old.path not in change.files:
        return False
    if _is_outdated(old, new):
        return True
    if not old.symbol:
        return not old.lines and (old.state, new.state) != ("fresh", "fresh")
    edited = (each.old for each in change.edited if each.old and each.old.path == old.path)
    return any(f"{each.key}.".startswith(f"{old.symbol}.") for each in edited)


def _finding(change: Change, judged: Judged, old: AnchorState, new: AnchorState) -> Finding:
    fact, is_outdated = judged.fact, _is_outdated(old, new)
    text, subject = redact(fact.text)[0], old.symbol.partition("~")[0] or old.path
    says = f"memory {fact.id}, by {fact.author}: {shortened(text, _MOST_CHARACTERS)}"
    evidence = [Evidence(says=says, source=change.repo, url=fact.origin and link_of(fact.origin))]
    if is_outdated and new.reason:
        evidence.append(Evidence(says=shortened(redact(new.reason)[0]), source=change.repo))
    inside = (
        each
        for each in change.edited
        if each.old and each.old.path == old.path
        if f"{each.old.key}.".startswith(f"{old.symbol}.")
    )
    touched = next(inside, None)
    opening = "This may outdate a memory" if is_outdated else "A memory"
    return remark(
        change,
        "memory",
        "medium" if is_outdated else "low",
        f"{opening} about {subject}: {shortened(text, 100)}",
        at=change.spot_of(touched)
        if touched
        else (old.path, min(change.new_lines(old.path) or [1])),
        identity=(fact.id,),
        evidence=evidence,
        do="Check the change against what the team has recorded. If the memory no longer holds, "
        "say so, so that someone edits or rejects it.",
        symbol=touched and (touched.new or touched.old),
    )
