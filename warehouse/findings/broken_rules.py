"""Each sure violation of a team's rule, as a finding."""

from warehouse.findings.model import Evidence, Finding, finding_id
from warehouse.findings.past import Past
from warehouse.findings.results import TEAM_RULE
from warehouse.findings.tasks import with_task
from warehouse.graph.queries.graph import Graph
from warehouse.rules.checking import check
from warehouse.rules.kinds import RULES_FILE
from warehouse.rules.parsing import parse_rules
from warehouse.rules.results import CheckedRule, Violation
from warehouse.rules.texts import text_of


def broken_rules(graph: Graph, repo: str, past: Past) -> tuple[list[Finding], list[str]]:
    """With a note for each rule that cannot be checked. `graph` holds what `repo` imports."""
    snapshot, commit = graph.snapshot, graph.snapshot.manifests[repo].commit
    text = text_of(snapshot, repo, RULES_FILE, lambda: past.tree(commit) if commit else None)
    if not (rules := parse_rules(text or "")):
        return [], []
    checked = check(graph, repo, rules)
    others = [name for name in snapshot.repos if name != repo]
    alone = check(Graph(snapshot.narrowed([repo])), repo, rules) if others else checked
    # What takes another repository to see is not for a reader who may see only this one.
    own = {each for rule in alone for each in rule.violations}
    findings = [
        _finding(graph, repo, rule, each, [] if each in own else others)
        for rule in checked
        for each in rule.violations
    ]
    notes = [
        f"the rule {rule.name!r} of {repo} cannot be checked as written: see `lorehouse rules`"
        for rule in checked
        if rule.problems
    ]
    return findings, notes


def _finding(
    graph: Graph, repo: str, rule: CheckedRule, violation: Violation, others: list[str]
) -> Finding:
    path, line = violation.path, violation.line
    said = (f"the rule: {rule.statement}", f"its reason: {rule.reason}")
    evidence = (
        Evidence(
            says=violation.message, source=repo, path=path, start_line=line, url=violation.url
        ),
        *(
            Evidence(says=each, source=repo, path=RULES_FILE, url=graph.url(repo, RULES_FILE, 1))
            for each in said
        ),
        *(Evidence(says="its code was followed too", source=each) for each in others),
    )
    finding = Finding(
        id=finding_id(TEAM_RULE, repo, violation.id),
        rule=TEAM_RULE,
        priority="high",
        title=f"Breaks the rule {rule.name}: {violation.message}",
        repo=repo,
        path=path,
        start_line=line,
        end_line=line,
        evidence=evidence,
        symbol=f"{repo}:{path}#{violation.symbol}" if violation.symbol else None,
        url=violation.url,
    )
    return with_task(
        finding,
        f"Change this code so that it keeps the team's rule. Do not edit `{RULES_FILE}`: an "
        "exception is the team's to make.",
        ["`lorehouse rules` no longer lists this place.", "The tests that reach it still pass."],
    )
