"""The team's rules that a change breaks, where they held before."""

from collections import Counter
from collections.abc import Iterator, Sequence

from warehouse.findings.model import Evidence, Finding
from warehouse.findings.results import TEAM_RULE
from warehouse.review.change import Change
from warehouse.review.remarks import remark, shortened
from warehouse.rules.checking import check
from warehouse.rules.kinds import RULES_FILE, Rule
from warehouse.rules.results import CheckedRule, Violation


def newly_broken_rules(change: Change, rules: Sequence[Rule]) -> list[Finding]:
    now = check(change.after, change.repo, rules)
    doubted = [n for n, each in enumerate(now) if each.violations or each.problems]
    then = check(change.before, change.repo, [rules[n] for n in doubted])
    findings = []
    for old, new in zip(then, (now[n] for n in doubted), strict=True):
        findings += [_finding(change, new, each) for each in _new_violations(change, old, new)]
        change.notes += [
            f"the rule {new.name!r} can no longer be checked: {problem}"
            for problem in new.problems
            if problem not in old.problems
        ]
    return findings


def _new_violations(change: Change, old: CheckedRule, new: CheckedRule) -> Iterator[Violation]:
    """One that went with its code to another file or name is not new."""
    known, kept = {x.id for x in (*old.violations, *old.possible)}, {x.id for x in new.violations}
    gone = [each for each in old.violations if each.id not in kept]
    moves = {(was.path, was.key): (now.path, now.key) for was, now in change.moved}
    moved = {moves.get((each.path, each.symbol)) for each in gone}
    alike = Counter((each.symbol, _line(change, each, is_old=True)) for each in gone)
    for each in new.violations:
        if each.id in known or (each.path, each.symbol) in moved:
            continue
        likeness = (each.symbol, _line(change, each, is_old=False))
        alike[likeness] -= 1
        if alike[likeness] < 0 or not likeness[1]:
            yield each


def _line(change: Change, violation: Violation, *, is_old: bool) -> str:
    file = change.files.get(violation.path)
    lines = ((file.old if is_old else file.new) or "").split("\n") if file else []
    return "".join(lines[violation.line - 1 : violation.line]).strip()


def _finding(change: Change, rule: CheckedRule, violation: Violation) -> Finding:
    says = shortened(f"{rule.statement.rstrip('.')}. {rule.reason}", 400)
    return remark(
        change,
        TEAM_RULE,
        "high",
        f"Breaks the rule {rule.name}: {violation.message}",
        at=(violation.path, violation.line),
        identity=(violation.id,),
        evidence=[Evidence(says=says, source=change.repo, path=RULES_FILE)],
        do="Change the code so that the team's rule holds. Leave the rule as it is.",
        symbol=change.symbol_at(violation.path, violation.line),
    )
