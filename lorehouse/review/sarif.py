"""A review as SARIF 2.1.0, which code scanning services and editors read."""

import re
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from lorehouse.review import text
from warehouse.findings.model import Evidence, Finding
from warehouse.findings.tasks import place_of
from warehouse.review.results import Review

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {"high": "error", "medium": "warning", "low": "note"}
_MOST_EVIDENCE = 20

Json = dict[str, Any]


def as_sarif(review: Review) -> Json:
    """What the team's decisions left out is absent, since GitHub ignores SARIF's suppressions."""
    rules = sorted({each.rule for each in review.findings})
    told = [
        *(("error", each) for each in text.failures(review)),
        *(("note", each) for each in review.notes),
    ]
    driver = {
        "name": "lorehouse",
        "version": version("lorehouse"),
        "rules": [
            {"id": rule, "shortDescription": {"text": rule.replace("-", " ").capitalize()}}
            for rule in rules
        ],
    }
    invocation = {
        "executionSuccessful": not review.failures,
        "toolExecutionNotifications": [
            {"level": level, "message": _message(said)} for level, said in told
        ],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "results": [_result(review, each, rules.index(each.rule)) for each in review.findings],
        "properties": {
            "base": review.base,
            "head": review.head,
            "leftOut": len(review.left_out),
            "verdicts": review.verdicts,
        },
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _result(review: Review, finding: Finding, rule_index: int) -> Json:
    evidence = finding.evidence[:_MOST_EVIDENCE]
    lines = [text.heading(finding), *(f"{place_of(each)}: {each.says}" for each in evidence)]
    here = [each for each in evidence if each.source == review.repo and each.path]
    # A place in another repository would be taken for one in this.
    places: list[Finding | Evidence] = [finding] if finding.repo == review.repo else [*here]
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": "note" if finding.by == "model" else _LEVELS[finding.priority],
        "message": _message("\n".join(lines)),
        "locations": [_location(each) for each in places[:1]],
        "relatedLocations": [
            {"id": number, **_location(each), "message": _message(each.says)}
            for number, each in enumerate(here)
        ],
        "partialFingerprints": {"lorehouseFinding/v1": finding.id},
        "properties": {"priority": finding.priority, "by": finding.by},
    }


def _location(found: Finding | Evidence) -> Json:
    first = found.start_line or 1
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": quote(found.path), "uriBaseId": "%SRCROOT%"},
            "region": {"startLine": first, "endLine": max(first, found.end_line or first)},
        }
    }


def _message(said: str) -> Json:
    """SARIF reads `[a](b)` as a link, and `{0}` as an argument."""
    plain = re.sub(r"\[([^][]*)\](?=\()", r"\\[\1\\]", said)
    return {"text": re.sub(r"\{\d+\}", r"{\g<0>}", plain)}
