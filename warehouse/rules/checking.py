"""Holds parsed rules against a graph."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from warehouse.errors import InputError
from warehouse.graph.queries.graph import Graph
from warehouse.graph.queries.routes import Route
from warehouse.rules import bans, demands, kinds, tested
from warehouse.rules.inquiry import Codebase, Inquiry
from warehouse.rules.kinds import Rule
from warehouse.rules.patterns import CodeSet
from warehouse.rules.results import Backing, CheckedRule

_CHECKS: dict[type[Rule], tuple[Callable[[Inquiry, Any], None], str]] = {
    kinds.RouteGuard: (demands.check_route_guard, "route"),
    kinds.NeverImports: (bans.check_never_imports, "file"),
    kinds.NeverCalls: (bans.check_never_calls, "file"),
    kinds.OnlyCallers: (bans.check_only_callers, "call"),
    kinds.MustCall: (demands.check_calls, "function"),
    kinds.MustHaveDecorator: (demands.check_calls, "function"),
    kinds.Environment: (bans.check_environment, "read"),
    kinds.MustBeTested: (tested.check_tested, "function"),
}


def check(
    graph: Graph,
    repo: str,
    rules: Sequence[Rule],
    backing_of: Callable[[str], Backing] = lambda source: Backing(source, "unchecked"),
) -> list[CheckedRule]:
    codebase = Codebase(graph, repo)
    return [_checked(Inquiry(codebase, rule), rule, backing_of(rule.source)) for rule in rules]


def bears_on(
    rule: Rule, paths: Collection[str], routes: Collection[Route], names: Collection[str]
) -> bool:
    """Whether someone who edits these files and routes, and uses these names, could break it."""
    if isinstance(rule, kinds.RouteGuard):
        return any(demands.is_bound_route(rule, route) for route in routes)
    code = CodeSet(getattr(rule, "code", ()))
    if isinstance(rule, kinds.OnlyCallers):
        is_used = rule.symbol.replace("#", ".").replace(":", ".").rpartition(".")[2] in names
        return is_used or any(map(code.has_file, paths))
    return isinstance(rule, kinds.Environment) or any(map(code.has_file, paths))


def _checked(inquiry: Inquiry, rule: Rule, source: Backing) -> CheckedRule:
    run, unit = _CHECKS[type(rule)]
    try:
        run(inquiry, rule)
    except InputError as error:  # It names a symbol that is missing or ambiguous.
        inquiry.problems.append(str(error))
    if not inquiry.checked and not inquiry.problems:
        # That nobody calls a thing, or reads a variable, is within such a rule.
        is_ban = isinstance(rule, kinds.OnlyCallers | kinds.Environment)
        (inquiry.notes if is_ban else inquiry.problems).append(f"there is no {unit} to check")
    found = inquiry.violations()
    violations = [each for each in found if not each.doubt]
    return CheckedRule(
        name=rule.name,
        kind=rule.kind,
        statement=rule.statement(),
        reason=rule.reason,
        source=source,
        verdict="broken" if violations else "unknown" if found or inquiry.problems else "holds",
        checked=inquiry.checked,
        unit=unit,
        violations=violations,
        possible=[each for each in found if each.doubt],
        problems=inquiry.problems,
        notes=inquiry.notes,
    )
