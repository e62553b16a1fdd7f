"""Today's unused private symbols, as findings."""

from collections.abc import Sequence

from warehouse.findings.dead.built_names import BuiltNames
from warehouse.findings.dead.lineage import Lineage
from warehouse.findings.dead.mentions import Mention, unmentioned
from warehouse.findings.dead.privacy import Suspect, suspects_in
from warehouse.findings.model import Evidence, Finding, finding_id, urgency
from warehouse.findings.tasks import with_task
from warehouse.graph.queries.graph import Graph
from warehouse.triage.fencing import inline

RULE = "dead-code"
VERSION = 1  # Raise it when the same code would give other findings.
_MANY_LINES = 10
_MOST_MENTIONS = 5
_SEARCHED = {
    "file": "its file, the only one that can use it",
    "folder": "its package, the only one that can use it",
    "repository": "this repository",
    "everywhere": "this repository or one that imports it",
}
_MENTIONS = {
    "comment": "A comment mentions the name.",
    "namesake": "The name stands for another symbol here.",
}


def unused_symbols(graph: Graph, repo: str) -> list[Finding]:
    """Uses are looked for in every repository of the graph's snapshot."""
    near = graph.snapshot.narrowed({repo, *graph.edges.users_of([repo])})
    if not (suspects := suspects_in(Graph(near, [repo]), repo)):
        return []
    lineage = Lineage(near, repo)
    suspects = [each for each in suspects if not lineage.may_be_hook(each)]
    left = unmentioned(graph.snapshot, repo, suspects, lineage)
    if not left:
        return []
    built = BuiltNames(near, repo)
    findings = (
        _finding(graph, suspect, mentions)
        for suspect, mentions in left.items()
        if not built.may_name(suspect, {path for path, _ in lineage.relatives(suspect)})
    )
    return sorted(findings, key=urgency)


def _finding(graph: Graph, suspect: Suspect, mentions: Sequence[Mention]) -> Finding:
    symbol = suspect.symbol

    def evidence(says: str, path: str, first: int, last: int) -> Evidence:
        url = graph.url(symbol.repo, path, first, last)
        return Evidence(
            says=says, source=symbol.repo, path=path, start_line=first, end_line=last, url=url
        )

    own = (
        f"It is private: {suspect.conventions.private_because}. No other code, string or "
        f"configuration refers to it in {_SEARCHED[suspect.reach]}."
    )
    shown = sorted(set(mentions))[:_MOST_MENTIONS]
    is_long = symbol.end_line - symbol.start_line + 1 >= _MANY_LINES
    finding = Finding(
        id=finding_id(RULE, symbol.repo, symbol.path, symbol.key),
        rule=RULE,
        priority="medium" if is_long and not mentions else "low",
        title=f"The private {symbol.kind} {symbol.qualified_name} is never used",
        repo=symbol.repo,
        path=symbol.path,
        start_line=symbol.start_line,
        end_line=symbol.end_line,
        evidence=(
            evidence(own, symbol.path, symbol.start_line, symbol.end_line),
            *(evidence(_MENTIONS[x.kind], x.path, x.line, x.line) for x in shown),
        ),
        symbol=symbol.id,
        url=symbol.url,
    )
    return with_task(
        finding,
        f"Delete the unused {symbol.kind} {inline(symbol.qualified_name)}, with its comments and "
        "any import or private helper that only it used. If something ought to be using it, "
        "report that as a bug instead.",
        [
            f"Search for {inline(symbol.name)}: whatever is left must mean another symbol.",
            "Build the project and run its tests.",
        ],
    )
