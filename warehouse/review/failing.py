"""Changed code that fails in production."""

from warehouse.findings.model import Evidence, Finding
from warehouse.graph.queries.open_errors import OpenError, open_errors
from warehouse.review.change import Change
from warehouse.review.remarks import remark, shortened
from warehouse.text.redaction import redact
from warehouse.text.wording import counted

_MOST_ERRORS = 5


def code_with_open_errors(change: Change) -> list[Finding]:
    graph = change.before
    edited = {each.old: each for each in change.edited if each.old}
    if not open_errors(graph, [each.node for each in edited], 1)[1]:
        return []
    in_stacks = set(graph.snapshot.rows("select distinct repo, path, key from stored_error_places"))
    findings = []
    for old, touched in (each for each in edited.items() if each[0].node in in_stacks):
        errors, total = open_errors(graph, [old.node], _MOST_ERRORS)
        if total:
            count = "an open error" if total == 1 else f"{total:,} open errors"
            finding = remark(
                change,
                "open-errors",
                "medium",
                f"{old.qualified_name} is in the stack of {count}",
                at=change.spot_of(touched),
                identity=(old.path, old.key),
                evidence=(_evidence(change, each) for each in errors),
                do="Check whether the change fixes, hides or worsens these errors. "
                "`lorehouse fix ISSUE --brief` shows how each comes about.",
                symbol=touched.new or old,
            )
            findings.append(finding)
    return findings


def _evidence(change: Change, error: OpenError) -> Evidence:
    events = f" ({counted(error.events, 'event')})" if error.events else ""
    says = f"{error.short_id}: {shortened(redact(error.title)[0])}{events}"
    return Evidence(says=says, source=error.source or change.repo, url=error.url)
