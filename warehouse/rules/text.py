"""A report on rules, as compact text."""

from collections import Counter
from collections.abc import Iterator

from warehouse.rules.kinds import RULES_FILE
from warehouse.rules.results import CheckedRule, RuleReport, Violation
from warehouse.text.wording import counted

_MOST_POSSIBLE = 5


def rules_text(report: RuleReport, most: int = 20) -> str:
    """With up to `most` violations of each rule. It includes the report's notes."""
    if not report.rules:
        state = "holds no [[rule]]" if report.file else "does not exist"
        lines = [f"{report.repo} has no rules: {RULES_FILE} {state}"]
    else:
        lines = [line for rule in report.rules for line in (*_rule_lines(rule, most), "")]
        counts = Counter(rule.verdict for rule in report.rules)
        lines.append(
            f"{counts['holds']} hold, {counts['broken']} broken, {counts['unknown']} unknown"
        )
    return "\n".join([*lines, *(f"note: {note}" for note in report.notes)])


def _rule_lines(rule: CheckedRule, most: int) -> Iterator[str]:
    checked = f"{counted(rule.checked, rule.unit)} checked"
    yield f"{rule.verdict}: {rule.name}: {rule.statement} ({checked})"
    if rule.verdict != "holds":
        yield f"  why: {' '.join(rule.reason.split())} ({rule.source.text})"
    if rule.source.state in ("gone", "stale"):
        yield f"  its source is {rule.source.state}: {rule.source.detail}"
    yield from (f"  cannot be checked: {problem}" for problem in rule.problems)
    yield from _listed(rule.violations, most, "")
    yield from _listed(rule.possible, min(most, _MOST_POSSIBLE), "possibly: ")
    yield from (f"  note: {note}" for note in rule.notes)


def _listed(violations: list[Violation], most: int, lead: str) -> Iterator[str]:
    for each in violations[:most]:
        doubt = f" ({each.doubt})" if each.doubt else ""
        yield f"  {each.path}:{each.line}  {lead}{each.message}{doubt}  [{each.id}]"
    if len(violations) > most:
        yield f"  {lead}{len(violations) - most:,} more, which JSON lists"
