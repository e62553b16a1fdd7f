"""The tool that lists findings, or gives one as a task."""

from typing import Annotated

from lorehouse.mcp.agent import Agent
from lorehouse.mcp.tool import Arguments, Name, Reply, Repo, about

_MOST_LISTED = 50


class Looking(Arguments):
    id: Annotated[str, about("Return this one's evidence and task.")] = ""
    rule: Annotated[str, about("dead-code, duplicate, stale-document or team-rule.")] = ""
    path: Name = ""
    now: bool = False
    repo: Repo = ""


def findings(agent: Agent, given: Looking) -> Reply:
    """List known problems in the indexed code, the most urgent first. `now` adds code that has
    only lately become dead."""
    from lorehouse.findings.listing import find_finding, list_findings
    from lorehouse.findings.text import remarks_on, summary_of
    from warehouse.findings.tasks import place_of, task_text
    from warehouse.triage.fencing import defused

    visible = None if agent.visible is None else agent.sources()
    if given.id:
        decided = find_finding(agent.workspace, given.id, visible)
        task = decided.finding.task or task_text(decided.finding, "Resolve this finding.")
        return Reply(task, [decided.note] if decided.note else [])
    found = list_findings(
        agent.workspace,
        repos=[each.repo for each in agent.places(given.repo)],
        visible=visible,
        now=given.now,
        rules=[given.rule] if given.rule else (),
        paths=[agent.from_root(given.path)] if given.path else (),
        limit=_MOST_LISTED,
    )
    days = agent.workspace.settings().findings.dead_after_days
    lines = [summary_of(found, days, now=given.now, dismissed=False)]
    for decided in found.findings:
        each = decided.finding
        head = f"{each.id} {each.priority} {each.rule} {place_of(each)}: {each.title}"
        lines.append(defused("; ".join([head, *remarks_on(decided, found)])))
    failures = [f"{x.rule} failed for {x.repo}: {x.error}" for x in found.failures]
    return Reply("\n".join(lines), [*failures, *found.notes])
